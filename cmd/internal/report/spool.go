package report

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"sync"
)

const (
	spoolMemory = 1 << 20
	// spoolFile is some 300,000 lines.
	spoolFile = 64 << 20
)

// spool passes lines on to a reader, which may be slow or stall.
type spool struct {
	out io.Writer
	// loss is nil if no line may be dropped. Write then waits when there is no room on the disk.
	loss *loss

	mu       sync.Mutex
	progress *sync.Cond
	backlog  backlog
	writing  bool
	unread   int64 // lines that were accepted
	dropped  int64 // lines since the last one that was accepted
	err      error
}

// loss is how a spool tells of the lines that it drops. Neither function may write to that spool.
type loss struct {
	// begins is called for the first of them.
	begins func(cause string)
	// gap returns the line that stands in their place.
	gap func(lines int64) []byte
}

func newSpool(out io.Writer, loss *loss) *spool {
	s := &spool{out: out, loss: loss, backlog: backlog{maxMemory: spoolMemory, maxFile: spoolFile}}
	if loss == nil {
		s.backlog.maxFile = math.MaxInt64
	}
	s.progress = sync.NewCond(&s.mu)
	return s
}

func countLines(text []byte) int64 { return int64(bytes.Count(text, []byte{'\n'})) }

// Write takes whole lines. Once it has dropped one, it drops all until the reader has caught up.
func (s *spool) Write(lines []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.err == nil {
		if s.dropped == 0 && s.accept(lines) {
			break
		}
		if s.loss != nil {
			s.drop(lines)
			break
		}
		s.progress.Wait()
	}
	return len(lines), s.err
}

func (s *spool) accept(lines []byte) bool {
	if s.backlog.push(lines) != nil {
		return false
	}
	s.unread += countLines(lines)
	if !s.writing {
		s.writing = true
		go s.writeBacklog()
	}
	return true
}

func (s *spool) drop(lines []byte) {
	if s.dropped == 0 {
		s.loss.begins("its reader is too far behind")
	}
	s.dropped += countLines(lines)
}

func (s *spool) writeBacklog() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.err == nil && !s.backlog.isEmpty() {
		s.err = s.writeChunk()
		if s.err == nil && s.dropped > 0 && s.backlog.isEmpty() {
			s.accept(s.loss.gap(s.dropped))
			s.dropped = 0
		}
		s.progress.Broadcast()
	}
	if s.err != nil && s.loss != nil {
		s.loss.begins(s.err.Error())
	}
	s.writing = false
}

// writeChunk gives the lock up while it waits for the reader.
func (s *spool) writeChunk() error {
	chunk, err := s.backlog.pop()
	if err != nil {
		return fmt.Errorf("read the waiting output back: %w", err)
	}
	s.mu.Unlock()
	_, err = s.out.Write(chunk)
	s.mu.Lock()
	s.unread -= countLines(chunk)
	return err
}

// Flush does not wait. It reports a write that has failed.
func (s *spool) Flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// drain waits for the reader until ctx ends, and returns how many lines it has not taken.
func (s *spool) drain(ctx context.Context) (left int64) {
	stop := context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.progress.Broadcast()
	})
	defer stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.writing && ctx.Err() == nil {
		s.progress.Wait()
	}
	if s.err != nil {
		return 0 // the error says more
	}
	return s.unread + s.dropped
}
