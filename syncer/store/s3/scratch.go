package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// Scratch is a folder for test objects, which no job takes for files. It remembers what is written to it.
type Scratch struct {
	*Bucket

	mu      sync.Mutex
	objects map[entry.Key]entry.Ref // with the prefix
	uploads map[entry.Key]*entry.Upload
}

// OpenScratch writes in the standard storage class, since others charge for weeks that an object does not stay.
func (b *Bucket) OpenScratch(ctx context.Context) (*Scratch, error) {
	opts := b.opts
	opts.Prefix += entry.TempPrefix + "check-" + randomName() + "/"
	opts.StorageClass = ""
	opts.Forecast = nil
	own, err := Open(ctx, opts)
	if err != nil {
		return nil, err
	}
	own.learnFrom(b)
	return &Scratch{Bucket: own, objects: map[entry.Key]entry.Ref{}, uploads: map[entry.Key]*entry.Upload{}}, nil
}

func (s *Scratch) Put(ctx context.Context, target store.Target, body store.Body) (store.Written, error) {
	written, err := s.Bucket.Put(ctx, target, body)
	s.noteWrite(target.Key, written, err)
	return written, err
}

func (s *Scratch) Begin(ctx context.Context, target store.Target, upload *entry.Upload) (string, error) {
	id, err := s.Bucket.Begin(ctx, target, upload)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.uploads[target.Key] = &entry.Upload{Key: target.Key, ID: id, Began: upload.Began}
	return id, err
}

func (s *Scratch) Complete(ctx context.Context, target store.Target, upload *entry.Upload, whole entry.Checksum) (store.Written, error) {
	written, err := s.Bucket.Complete(ctx, target, upload, whole)
	s.noteWrite(target.Key, written, err)
	return written, err
}

// noteWrite allows for a write that has failed and landed all the same.
func (s *Scratch) noteWrite(key entry.Key, written store.Written, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !errors.Is(err, store.ErrDenied) {
		s.objects[key] = entry.Ref{Key: entry.Key(s.fullKey(key)), VersionID: written.VersionID}
	}
	if err == nil {
		delete(s.uploads, key)
	}
}

// Wipe removes all that has been written, and leaves no old versions. No write may be under way.
func (s *Scratch) Wipe(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var objects []entry.Ref
	for _, object := range s.objects {
		objects = append(objects, object)
	}
	refusals, err := s.Whole().Remove(ctx, objects)
	err = cmp.Or(err, cmp.Or(refusals...))
	for _, upload := range s.uploads {
		if abortErr := s.Abort(ctx, upload); err == nil {
			err = abortErr
		}
	}
	clear(s.objects)
	clear(s.uploads)
	if err != nil {
		return entry.WithCure(fmt.Errorf("the test objects in %s could not be removed: %w", s.Bucket, err),
			"remove them with credentials that may delete objects and their versions")
	}
	return nil
}
