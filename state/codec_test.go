package state

import (
	"bytes"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"sync-agent/state/entry"
)

var extremeEntry = entry.Entry{
	Path: "d\xff/\x01 f", Kind: entry.Link, Size: 1 << 60, Inode: math.MaxUint64, ETag: "source's",
	ModTime: entry.Time{Sec: math.MinInt64, Nsec: 999_999_999}, ChangeTime: entry.Time{Sec: math.MaxInt64},
	Attrs: entry.Attrs{Mode: 0o127777, UID: math.MaxUint32, GID: 1, Xattrs: "user.a=%00"},
}

func TestARecordComesBackAsItWasStored(t *testing.T) {
	db, _ := openFresh(t)
	for _, etag := range []string{strings.Repeat("ab", 16), strings.Repeat("AB", 16), strings.Repeat("0", 32) + "-2", "sixteen letters.", "123"} {
		want := &entry.Record{
			Entry: extremeEntry, Key: "d%FF/\x01 f", DestETag: etag, Checksum: entry.Checksum{Algorithm: entry.CRC64NVME, Sum: make([]byte, 8)},
			Parts: []entry.Digest{{1}, {15: 2}}, PartSize: 5 << 30, Uploaded: time.Unix(1e9, 0), Recheck: entry.RecheckSource,
			VersionID: "version", Owner: "other-job",
		}
		if strings.EqualFold(etag, strings.Repeat("ab", 16)) {
			want.Checksum = entry.Checksum{Algorithm: entry.MD5, Sum: bytes.Repeat([]byte{0xab}, 16)}
		}
		settled(t, db, Outcome{Task: noticed(t, db, want.Path, 0), Record: want})
		got, err := db.KeyHolders(want.Key)
		succeed(t, err)
		if !reflect.DeepEqual(got, []entry.Record{*want}) {
			t.Fatalf("got\n%+v, want\n%+v", got, want)
		}
	}
}

func TestACheckpointComesBackAsItWasStored(t *testing.T) {
	db, _ := openFresh(t)
	want := &entry.Upload{Entry: extremeEntry, Key: "key", ID: "id", Token: "token", Algorithm: entry.MD5, PartSize: 5, Began: time.Unix(1, 2)}
	succeed(t, db.SaveUpload(want))
	for _, number := range []int{10, 2} {
		part := entry.Part{Number: number, Size: 5, ETag: "etag", Checksum: entry.Checksum{Algorithm: entry.MD5, Sum: []byte{1}}, Digest: entry.Digest{3}}
		succeed(t, db.SavePart(want.Entry.Path, part))
		want.Parts = append([]entry.Part{part}, want.Parts...)
	}
	got, err := db.Upload(want.Entry.Path)
	succeed(t, err)
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got\n%+v, want\n%+v", got, want)
	}
}

func TestACutVersionIsABadRow(t *testing.T) {
	version := extremeEntry
	version.Xattrs = ""
	packed := appendVersion(nil, &version)
	for length := range len(packed) {
		if _, err := unpackVersion("f", packed[:length]); !errors.Is(err, errBadRow) {
			t.Errorf("%d of %d bytes give %v", length, len(packed), err)
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	db, opts := openFresh(t)
	succeed(t, db.MarkScanned(time.Now()))
	succeed(t, db.write(func(tx *tx) { tx.exec("PRAGMA user_version = 1000") }))
	succeed(t, db.Close())
	_, writeErr := Open(opts)
	_, readErr := OpenReader(db.Dir())
	_, copyErr := OpenCopy(opts)
	for _, err := range []error{writeErr, readErr, copyErr} {
		if !strings.Contains(entry.CureOf(err), "upgrade") {
			t.Errorf("got %v, want advice to upgrade", err)
		}
	}
}
