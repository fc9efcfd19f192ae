package mount

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestMountMakesATreeOfAnyKeys(t *testing.T) {
	t.Parallel()
	bucket := rig.NewFakeBucket(t)
	for _, key := range []string{"out", "out.txt", "out/f", "x/y/z", "x//y"} {
		bucket.Put("p/"+key, key)
	}
	agent := rig.NewAgent(t, bucket)
	view := agent.Mount(bucket.URL("p"), "--staleness", "1s")
	if !view.Holds("x/y/z", "x/y/z") {
		t.Error("implied directories cannot be reached before they are listed")
	}
	want := rig.Files{"out%file": "out", "out.txt": "out.txt", "out/f": "out/f", "x/y/z": "x/y/z", "x/%/y": "x//y"}
	view.WantFiles(want)

	// A job that copies the bucket has records of the same keys.
	copied := []string{bucket.URL("p"), bucket.URL("copy")}
	agent.Sync(copied...).WantExit(0)
	agent.Mount(copied...).WantFiles(want)

	bucket.Delete("p/out/f")
	view.Process.Eventually("the file has its name back", func() bool { return view.Holds("out", "out") })
}

func TestMountShowsTheAgentsOwnFolderOnlyWhenAskedForIt(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	bucket.PutFiles("p", rig.Files{"f": "live", ".sync-agent/kept/f": "set aside", ".sync-agent/catalog/1": "catalog"})
	agent := rig.NewAgent(t, bucket)
	view := agent.Mount(bucket.URL("p"))
	if _, err := os.Stat(view.Path(".sync-agent")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("looking for the agent's folder gives %v", err)
	}
	view.WantFiles(rig.Files{"f": "live"})
	agent.Mount(bucket.URL("p/.sync-agent/kept")).WantFiles(rig.Files{"f": "set aside"})
}

type dirent struct {
	name   string
	inode  uint64
	offset int64
}

// getdents reads from an offset to the end, through a small buffer.
func getdents(dir *os.File, offset int64) (all []dirent, err error) {
	if _, err := unix.Seek(int(dir.Fd()), offset, 0); err != nil {
		return nil, err
	}
	buffer := make([]byte, 1500)
	for {
		n, err := unix.Getdents(int(dir.Fd()), buffer)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n <= 0 {
			return all, err
		}
		all = append(all, parseDirents(buffer[:n])...)
	}
}

// parseDirents reads a run of struct linux_dirent64.
func parseDirents(records []byte) (all []dirent) {
	const offsetAt, lengthAt, nameAt = 8, 16, 19
	for len(records) > 0 {
		all = append(all, dirent{
			name:   unix.ByteSliceToString(records[nameAt:]),
			inode:  binary.NativeEndian.Uint64(records),
			offset: int64(binary.NativeEndian.Uint64(records[offsetAt:])),
		})
		records = records[binary.NativeEndian.Uint16(records[lengthAt:]):]
	}
	return all
}

func TestMountReadsALargeDirectoryExactly(t *testing.T) {
	t.Parallel()
	bucket := rig.NewFakeBucket(t)
	want := []string{".", ".."}
	for i := range 1100 {
		want = append(want, fmt.Sprintf("f%04d%s", i, strings.Repeat("x", i%50)))
		bucket.Put("p/"+want[len(want)-1], "x")
	}
	proxy := rig.NewProxy(t, bucket)
	view := rig.NewAgent(t, proxy).Mount(bucket.URL("p"), "--staleness", "1h")
	if last := want[len(want)-1]; !view.Holds(last, "x") {
		t.Errorf("%s cannot be read before the directory is listed", last)
	}
	dir, err := os.Open(view.Root)
	rig.Must(t, err)
	defer dir.Close()

	secondPage := proxy.On().Where(func(r rig.Request) bool { return r.Query.Has("continuation-token") }).
		Do(rig.Fail(403, "AccessDenied"))
	if some, err := getdents(dir, 0); !errors.Is(err, syscall.EACCES) {
		t.Errorf("with a page missing: %d names and %v", len(some), err)
	}
	secondPage.Remove()
	proxy.ClearLog()

	all, err := getdents(dir, 0)
	rig.Must(t, err)
	if !slices.EqualFunc(all, want, func(d dirent, name string) bool { return d.name == name }) {
		t.Fatalf("got %d names, not the %d that were stored", len(all), len(want))
	}
	for _, at := range []int{700, 0, 1, 257, len(all) - 1, 2} {
		if rest, err := getdents(dir, all[at].offset); err != nil || !slices.Equal(rest, all[at+1:]) {
			t.Errorf("after entry %d: %d others, and %v", at, len(rest), err)
		}
	}
	if again, err := getdents(dir, 0); err != nil || !slices.Equal(again, all) {
		t.Errorf("after a rewind: %d entries, and %v", len(again), err)
	}
	for _, d := range all[2:] {
		var stat unix.Stat_t
		if err := unix.Lstat(view.Path(d.name), &stat); err != nil || stat.Ino != d.inode || stat.Size != 1 {
			t.Fatalf("%s: listed with inode %d, and stat says %+v, %v", d.name, d.inode, stat, err)
		}
	}
	if requests := proxy.Count(); requests != 4 {
		t.Errorf("two pages and two samples took %d requests, %d of them HEADs", requests, proxy.Count(s3op.HeadObject))
	}
}
