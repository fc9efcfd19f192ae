package transfer

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sync-agent/state/entry"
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
			m := &move{Request: Request{Content: &store.Content{Entry: opened, Bytes: file}, Moment: time.Second}}
			if err := m.pin(t.Context()); err != nil {
				t.Fatal(err)
			}
			sent, _ := m.digestAt(t.Context(), 0, m.Size, newDigester())
			if err := m.confirm(t.Context(), 0, []entry.Digest{sent}); !errors.Is(err, test.want) {
				t.Errorf("%s: %v, want %v", name, err, test.want)
			}
		})
	}
}
