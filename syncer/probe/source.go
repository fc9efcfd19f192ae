package probe

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/dir"
	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

// source lists files as its script asks for them. All those of one size are one real file of random bytes.
type source struct {
	dir.Source
	stopped <-chan struct{}
	script  func(context.Context) error
	visitor entry.Visitor
	listed  int

	unfinished atomic.Int64 // files of the wave under way
	finished   chan time.Time
}

// newSource returns one that opens no more files once ctx has ended.
func newSource(ctx context.Context, folder string, script func(context.Context) error) *source {
	tree := localfs.New(localfs.Options{Root: folder, Filter: &filter.Filter{}})
	return &source{Source: dir.Source{Tree: tree}, stopped: ctx.Done(), script: script, finished: make(chan time.Time, 1)}
}

func (s *source) Scan(ctx context.Context, _ entry.Scope, visitor entry.Visitor) error {
	s.visitor = visitor
	return s.script(ctx)
}

// send lists that many files, and waits until the engine is done with them.
func (s *source) send(ctx context.Context, count, size int64) (time.Duration, error) {
	if err := s.writeSample(ctx, size); err != nil {
		return 0, fmt.Errorf("write the probe's file: %w", err)
	}
	items := make([]entry.Item, count)
	for i := range items {
		s.listed++
		items[i].Entry = entry.Entry{Path: entry.Path(strconv.Itoa(s.listed)), Size: size}
	}
	s.unfinished.Store(count)
	began := time.Now()
	if err := s.visitor.Visit(entry.Batch{Extent: entry.Whole, Items: items}); err != nil {
		return 0, err
	}
	select {
	case ended := <-s.finished:
		return ended.Sub(began), nil
	case <-s.stopped:
		return 0, context.Canceled
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
}

func sampleOf(size int64) entry.Path { return entry.Path(strconv.FormatInt(size, 10)) }

// writeSample waits until the file's stat can be trusted, or the engine would read it twice.
func (s *source) writeSample(ctx context.Context, size int64) error {
	file, err := os.OpenFile(s.Abs(sampleOf(size)), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, rand.Reader, size)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	sample, err := s.Tree.Open(sampleOf(size))
	if err != nil {
		return err
	}
	defer sample.Close()
	return pace.Sleep(ctx, time.Until(sample.SureAt()))
}

func (s *source) Open(ctx context.Context, path entry.Path, size int64) (*store.Content, error) {
	select {
	case <-s.stopped:
		return nil, entry.ErrExcluded
	default:
	}
	content, err := s.Source.Open(ctx, sampleOf(size), size)
	if err != nil {
		s.finishOne()
		return nil, err
	}
	content.Path = path
	content.Bytes = countedBytes{Bytes: content.Bytes, source: s}
	return content, nil
}

func (s *source) finishOne() {
	if s.unfinished.Add(-1) == 0 {
		s.finished <- time.Now()
	}
}

// countedBytes are closed as soon as the server has answered, whereas an event waits for its commit.
type countedBytes struct {
	store.Bytes
	source *source
}

func (b countedBytes) Close() error {
	defer b.source.finishOne()
	return b.Bytes.Close()
}
