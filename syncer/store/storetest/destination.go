// Package storetest holds a store to the promises of the interfaces in package store.
// What it expects of a store follows from the store's own traits and limits, so a new
// store needs only a constructor:
//
//	func TestDestination(t *testing.T) {
//		storetest.Destination(t, func(t *testing.T, source store.Source) store.Destination { return newEmptyStore(t) })
//	}
//
// Promises about faults, such as that of Flush, take a fault that only the store's own tests can cause.
package storetest

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/memory"
)

// NewDestination returns an empty destination. The source is for one that asks about folders.
type NewDestination func(t *testing.T, source store.Source) store.Destination

// Lack is something that a destination cannot hold, though its traits do not say so. A
// directory, for one, does not know what file system it is on.
type Lack string

const (
	Modes Lack = "modes"
	// Links must then be refused.
	Links Lack = "links"
	// NewHeadersOnCopies is for a server that gives a copy no Cache-Control that its original lacks.
	NewHeadersOnCopies Lack = "new headers on copies"
	// ChecksBeforeStoring is for a server that stores damaged bytes. The write must fail all the same.
	ChecksBeforeStoring Lack = "checks before storing"
	// DatesOfUploads is for a server that lists all open uploads as years old. None can then be taken for the job's.
	DatesOfUploads Lack = "dates of uploads"
)

// Destination runs each check that applies as a subtest, on a destination of its own.
func Destination(t *testing.T, newDestination NewDestination, lacks ...Lack) {
	sample := newDestination(t, memory.New(memory.Directory()))
	checks := slices.Concat(objectChecks, batchChecks(sample), copyChecks(sample), multipartChecks, folderChecks(sample))
	for _, check := range checks {
		t.Run(check.name, func(t *testing.T) {
			t.Parallel()
			source := memory.New(memory.Directory())
			check.run(&destination{t: t, ctx: t.Context(), store: newDestination(t, source), source: source, lacks: lacks})
		})
	}
}

type destinationCheck struct {
	name string
	run  func(*destination)
}

// destination is the store under test, with helpers that fail the test themselves.
type destination struct {
	t      *testing.T
	ctx    context.Context
	store  store.Destination
	source *memory.Store
	lacks  []Lack
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantError accepts any one of the errors.
func wantError(t *testing.T, what string, got error, wanted ...error) {
	t.Helper()
	if !slices.ContainsFunc(wanted, func(want error) bool { return errors.Is(got, want) }) {
		t.Errorf("%s: got %v, want one of %q", what, got, wanted)
	}
}

// fileTarget describes a file as the engine would.
func fileTarget(key entry.Key) store.Target {
	return targetOf(entry.Entry{
		Path: entry.Path(key), ModTime: entry.Time{Sec: 1_600_000_000}, Attrs: entry.Attrs{Mode: entry.ModeFile | 0o640},
	})
}

func folderTarget(key entry.Key) store.Target {
	return targetOf(entry.Entry{Path: entry.Path(key), Kind: entry.Dir, Attrs: entry.Attrs{Mode: entry.ModeDir | 0o750}})
}

func targetOf(e entry.Entry) store.Target {
	return store.Target{Key: entry.Key(e.Path), Path: e.Path, Meta: store.MetaOf(&store.Content{Entry: e}, 0)}
}

func bodyOf(algorithm entry.Algorithm, text string) store.Body {
	return store.Body{
		Size:     int64(len(text)),
		Checksum: memory.ChecksumOf(algorithm, text),
		Open:     func() io.Reader { return strings.NewReader(text) },
	}
}

func (d *destination) body(text string) store.Body { return bodyOf(d.store.Limits().Checksum, text) }

func (d *destination) put(key entry.Key, text string) store.Written {
	d.t.Helper()
	return d.putTarget(fileTarget(key), text)
}

func (d *destination) putTarget(target store.Target, text string) store.Written {
	d.t.Helper()
	written, err := d.store.Put(d.ctx, target, d.body(text))
	must(d.t, err)
	return written
}

func (d *destination) head(key entry.Key) *store.Head {
	d.t.Helper()
	head, err := d.store.Head(d.ctx, key)
	if err != nil {
		d.t.Fatalf("head %q: %v", key, err)
	}
	return head
}

func (d *destination) wantBytes(key entry.Key, want string) {
	d.t.Helper()
	head := d.head(key)
	got := make([]byte, head.Size)
	must(d.t, d.store.Read(d.ctx, head.Ref(), got, 0))
	if string(got) != want {
		d.t.Errorf("%q holds %.40q (%d bytes), want %.40q (%d bytes)", key, got, len(got), want, len(want))
	}
}

func (d *destination) wantAbsent(key entry.Key) {
	d.t.Helper()
	_, err := d.store.Head(d.ctx, key)
	wantError(d.t, "head "+string(key), err, store.ErrNotFound)
}

// wantWritten checks that a write has named the object that the key now holds.
func (d *destination) wantWritten(written store.Written, key entry.Key) {
	d.t.Helper()
	found := d.head(key).Ref()
	same := written.Key == key && entry.SameETag(written.ETag, found.ETag) && written.VersionID == found.VersionID
	if written.ETag == "" || !same {
		d.t.Errorf("the write gave %+v, and the key holds %+v", written.Ref, found)
	}
}

// wantMeta expects the attributes of any store, and all the rest of one that keeps metadata.
func (d *destination) wantMeta(key entry.Key, want store.Meta) {
	d.t.Helper()
	got := d.head(key).Meta
	gotTime, _ := got.ModTime()
	wantTime, _ := want.ModTime()
	modeKept := got.Attrs().Mode == want.Attrs().Mode || slices.Contains(d.lacks, Modes)
	if gotTime != wantTime || !modeKept {
		d.t.Errorf("%q has time %v and mode %o, want %v and %o", key, gotTime, got.Attrs().Mode, wantTime, want.Attrs().Mode)
	}
	if d.store.Traits().KeepsMetadata && got.Sum() != want.Sum() {
		d.t.Errorf("%q has the metadata %v, want %v", key, got, want)
	}
}

// list returns the listing by key, and fails if it has a key twice.
func (d *destination) list() map[entry.Key]entry.Object {
	d.t.Helper()
	var mu sync.Mutex
	listed := map[entry.Key]entry.Object{}
	must(d.t, d.store.List(d.ctx, func(objects []entry.Object) error {
		mu.Lock()
		defer mu.Unlock()
		for _, object := range objects {
			if _, repeated := listed[object.Key]; repeated {
				d.t.Errorf("%q is listed twice", object.Key)
			}
			listed[object.Key] = object
		}
		return nil
	}))
	return listed
}

// wantFiles compares the listing's keys, apart from those of folders.
func (d *destination) wantFiles(want ...entry.Key) {
	d.t.Helper()
	var got []entry.Key
	for key := range d.list() {
		if !entry.Path(key).IsDir() {
			got = append(got, key)
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		d.t.Errorf("the files are %q, want %q", got, want)
	}
}
