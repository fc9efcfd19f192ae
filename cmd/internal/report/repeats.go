package report

import (
	"sync"
	"time"
)

const (
	// repeatsShown lines of a kind are logged in a minute. Further ones are only counted.
	repeatsShown = 10
	// A count is told after a minute, and then half as often each time while the repeats go on.
	firstRepeatSpan   = time.Minute
	longestRepeatSpan = time.Hour
	// maxKinds bounds the memory, and the lines, where each file has a kind of its own.
	maxKinds = 20
)

// kind is what lines have in common that are summed up together.
type kind struct {
	// message is a file's status, or empty for a warning.
	message string
	// detail is a cure, or a warning's text. It is empty for those that are past maxKinds.
	detail string
}

// repeats keeps a log short when the same thing happens over and over.
type repeats struct {
	// begins is called for the first line that is left out, and tell with the count of each span.
	begins func(kind)
	tell   func(kind, int64)

	mu    sync.Mutex
	spans map[kind]*span
}

type span struct {
	shown   int
	leftOut int64
	told    bool // begins has been called
	length  time.Duration
	end     *time.Timer
}

// admit reports whether a line of this kind is to be logged, and otherwise counts it.
func (r *repeats) admit(k kind) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.spans[k] == nil && len(r.spans) >= maxKinds {
		k.detail = ""
	}
	s := r.spans[k]
	if s == nil {
		s = &span{length: firstRepeatSpan}
		s.end = time.AfterFunc(s.length, func() { r.endSpan(k, s) })
		r.spans[k] = s
	}
	if s.shown < repeatsShown {
		s.shown++
		return true
	}
	if !s.told {
		s.told = true
		r.begins(k)
	}
	s.leftOut++
	return false
}

func (r *repeats) endSpan(k kind, s *span) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.spans[k] != s {
		return // flush came first
	}
	if s.leftOut == 0 {
		delete(r.spans, k)
		return
	}
	r.tell(k, s.leftOut)
	s.leftOut = 0
	s.length = min(2*s.length, longestRepeatSpan)
	s.end.Reset(s.length)
}

// flush tells the counts so far, and starts afresh.
func (r *repeats) flush() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for k, s := range r.spans {
		s.end.Stop()
		if s.leftOut > 0 {
			r.tell(k, s.leftOut)
		}
	}
	clear(r.spans)
}
