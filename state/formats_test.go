package state

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"sync-agent/state/entry"
)

// What each file in testdata holds. A file is written once, by the release that
// brings its format, and is never written again.
var (
	storedIdentity = Identity{Source: "/srv/projects", Destination: "https://s3.example.com/bucket/projects/"}
	storedFile     = entry.Entry{
		Path: "a/caf\xe9", Size: 9 << 20, Inode: 1 << 40, ModTime: entry.Time{Sec: -5, Nsec: 7}, ChangeTime: entry.Time{Sec: 1 << 33, Nsec: 9},
		Attrs: entry.Attrs{Mode: 0o100640, UID: 1000, GID: 100, Xattrs: "user.a=1"},
	}
	storedCRC     = entry.Checksum{Algorithm: entry.CRC64NVME, Sum: []byte("8 bytes!")}
	storedRecords = []entry.Record{
		{Entry: entry.Entry{Path: "a/", Kind: entry.Dir, Attrs: entry.Attrs{Mode: 0o40700}}, Key: "a/", DestETag: "d41d8cd98f00b204e9800998ecf8427e", Uploaded: time.Unix(1, 0)},
		{Entry: storedFile, Key: "a/caf%E9", DestETag: "abc-2", Checksum: storedCRC, Parts: []entry.Digest{{1}, {2}}, PartSize: 8 << 20, Uploaded: time.Unix(2, 0), Recheck: entry.RecheckSource},
		{Entry: entry.Entry{Path: "a/link", Kind: entry.Link, Size: 2}, Key: "a/link.rclonelink", DestETag: "E", Target: "..", Uploaded: time.Unix(3, 0)},
		{Entry: entry.Entry{Path: "b//remote", Size: 1, ETag: "theirs", MetaSum: 77}, Key: "b//remote", DestETag: "ours", Uploaded: time.Unix(4, 0)},
	}
	storedUpload = entry.Upload{
		Entry: storedFile, Key: "a/caf%E9", ID: "upload-id", Token: "token", Algorithm: entry.CRC64NVME, PartSize: 8 << 20, Began: time.Unix(5, 6),
		Parts: []entry.Part{{Number: 1, Size: 8 << 20, ETag: "part", Checksum: storedCRC, Digest: entry.Digest{3}}},
	}
)

func TestEveryReleasedFormatOpensWhole(t *testing.T) {
	files, err := filepath.Glob("testdata/format-*.db")
	if err != nil || len(files) == 0 {
		t.Fatalf("no stored states: %v", err)
	}
	for _, file := range files {
		opts := Options{Identity: storedIdentity, StateDir: t.TempDir(), Name: "projects"}
		stored, err := os.ReadFile(file)
		succeed(t, err)
		// The folder's name is part of the format.
		dir := filepath.Join(opts.StateDir, "1e2e3a9a167e038b")
		succeed(t, os.Mkdir(dir, 0o700))
		succeed(t, os.WriteFile(filepath.Join(dir, "state.db"), stored, 0o600))
		db, err := Open(opts)
		succeed(t, err)
		t.Cleanup(func() { db.Close() })

		var records []entry.Record
		succeed(t, db.Walk(entry.Root, func(page []entry.Record) error {
			records = append(records, page...)
			return nil
		}))
		if !reflect.DeepEqual(records, storedRecords) {
			t.Errorf("%s has the records\n%+v, want\n%+v", file, records, storedRecords)
		}
		if upload, err := db.Upload(storedFile.Path); err != nil || !reflect.DeepEqual(upload, &storedUpload) {
			t.Errorf("%s has the upload %+v, %v", file, upload, err)
		}
		if task, err := db.Task("failed"); err != nil || task == nil || task.Cause != "cause" || task.Cure != "cure" {
			t.Errorf("%s has the task %+v, %v", file, task, err)
		}
		if runs, err := db.Runs(9); err != nil || len(runs) != 1 || runs[0].Counts.OK != 3 {
			t.Errorf("%s has the runs %+v, %v", file, runs, err)
		}
		if job, err := db.Job(); err != nil || job.Files != 3 || job.Failed != 1 {
			t.Errorf("%s has the job %+v, %v", file, job, err)
		}
	}
}
