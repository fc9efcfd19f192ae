package transfer

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/store"
)

// busyFile has each of its versions for 100 ms, and the last for good.
type busyFile struct {
	began    time.Time
	versions []string
}

func (f busyFile) step() int {
	return min(int(time.Since(f.began)/(100*time.Millisecond)), len(f.versions)-1)
}

func (f busyFile) ReadAt(_ context.Context, p []byte, offset int64) error {
	if _, err := strings.NewReader(f.versions[f.step()]).ReadAt(p, offset); err != nil {
		return entry.ErrChanged
	}
	return nil
}

func (f busyFile) Current() (entry.Entry, error) {
	written := entry.TimeOf(f.began.Add(time.Duration(f.step()) * 100 * time.Millisecond))
	return entry.Entry{Path: "f", Size: int64(len(f.versions[f.step()])), ModTime: written, ChangeTime: written}, nil
}

func (busyFile) Close() error { return nil }

func TestAFileCaughtBeingWrittenIsSentOnlyIfItsBytesLast(t *testing.T) {
	for name, test := range map[string]struct {
		versions []string
		want     error
	}{
		"a log":                        {[]string{"one,", "one,two,", "one,two,three,"}, nil},
		"written anew again and again": {[]string{"sec", "second", "thi", "third"}, entry.ErrChanged},
	} {
		synctest.Test(t, func(t *testing.T) {
			file := busyFile{time.Now(), test.versions}
			opened, _ := file.Current()
			input := NewInput(&store.Content{Entry: opened, Bytes: file}, time.Now())
			if err := input.Pin(t.Context(), time.Second); err != nil {
				t.Fatal(err)
			}
			sent, _ := hashing.DigestPart(t.Context(), input.Content, 0, input.Content.Size)
			if err := input.Confirm(t.Context(), 0, []entry.Digest{sent}); !errors.Is(err, test.want) {
				t.Errorf("%s: %v, want %v", name, err, test.want)
			}
		})
	}
}

// The ctime that is recorded may cover a change of an ACL that was made after the ACL was read.
func TestAFileThatGrowsWhileItIsPinnedIsCheckedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := busyFile{time.Now(), []string{"one,", "one,two,"}}
		opened, _ := file.Current()
		time.Sleep(time.Minute)
		input := NewInput(&store.Content{Entry: opened, Bytes: file}, time.Now())
		if err := input.Pin(t.Context(), time.Second); err != nil {
			t.Fatal(err)
		}
		if input.Content.Size != 8 || !input.NeedsRecheck() {
			t.Errorf("%d bytes are pinned, and NeedsRecheck is %t", input.Content.Size, input.NeedsRecheck())
		}
	})
}
