package catalog

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sync/singleflight"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// Bucket is where catalogs are read. Its keys are whole, since a catalog may lie above a job's prefix.
type Bucket interface {
	// List calls visit with each page that follows the key after, until that returns false.
	List(ctx context.Context, prefix, after entry.Key, byFolder bool, visit func([]entry.Object, []entry.Key) bool) error
	Head(ctx context.Context, key entry.Key) (*store.Head, error)
	Read(ctx context.Context, object entry.Ref, p []byte, offset int64) error
}

// chunkBytes makes a million files a dozen requests.
const chunkBytes = 4 << 20

// spool fetches each chunk of an object once, and keeps it in a temporary file.
type spool struct {
	bucket   Bucket
	fetching singleflight.Group

	mu     sync.Mutex
	file   *os.File // made on demand
	size   int64
	starts map[chunk]int64
}

type chunk struct {
	key    entry.Key
	number int64
}

func (s *spool) readerOf(object entry.Object) readAt {
	return func(ctx context.Context, p []byte, offset int64) error {
		for len(p) > 0 {
			start, err := s.fetch(ctx, &object, offset/chunkBytes)
			if err != nil {
				return err
			}
			within := offset % chunkBytes
			piece := p[:min(int64(len(p)), chunkBytes-within)]
			if _, err := s.file.ReadAt(piece, start+within); err != nil {
				return spoolFailure(err)
			}
			p = p[len(piece):]
			offset += int64(len(piece))
		}
		return nil
	}
}

// fetch returns where the chunk is in the file.
func (s *spool) fetch(ctx context.Context, object *entry.Object, number int64) (start int64, err error) {
	id := chunk{object.Key, number}
	for {
		s.mu.Lock()
		start, fetched := s.starts[id]
		s.mu.Unlock()
		if fetched {
			return start, nil
		}
		_, err, shared := s.fetching.Do(fmt.Sprint(id), func() (any, error) {
			bytes := make([]byte, min(chunkBytes, object.Size-number*chunkBytes))
			if err := s.bucket.Read(ctx, object.Ref(), bytes, number*chunkBytes); err != nil {
				return nil, err
			}
			return nil, s.keep(id, bytes)
		})
		anotherGaveUp := shared && errors.Is(err, context.Canceled) && ctx.Err() == nil
		if err != nil && !anotherGaveUp {
			return 0, err
		}
	}
}

func (s *spool) keep(id chunk, bytes []byte) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		s.file, err = os.CreateTemp("", "sync-agent-catalog-")
		if err != nil {
			return spoolFailure(err)
		}
		_ = os.Remove(s.file.Name()) // where an open file cannot be removed, close does it
		s.starts = map[chunk]int64{}
	}
	if _, err := s.file.WriteAt(bytes, s.size); err != nil {
		return spoolFailure(err)
	}
	s.starts[id] = s.size
	s.size += int64(len(bytes))
	return nil
}

func (s *spool) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file != nil {
		s.file.Close()
		_ = os.Remove(s.file.Name()) // it is mostly gone already
	}
}

func spoolFailure(err error) error {
	return &entry.Failure{
		Class: entry.ThisEndpoint,
		Err:   fmt.Errorf("keep the catalog in a temporary file: %w", err),
		Cure:  "set TMPDIR to a folder that can be written",
	}
}
