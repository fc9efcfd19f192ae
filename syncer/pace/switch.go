package pace

import (
	"context"
	"sync"
)

// Switch is a Gate that is opened and shut by hand. It starts open.
type Switch struct {
	mu     sync.Mutex
	opened chan struct{} // nil while open
}

func (s *Switch) Shut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.opened == nil {
		s.opened = make(chan struct{})
	}
}

func (s *Switch) Open() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.opened != nil {
		close(s.opened)
		s.opened = nil
	}
}

func (s *Switch) IsShut() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.opened != nil
}

func (s *Switch) Wait(ctx context.Context) error {
	s.mu.Lock()
	opened := s.opened
	s.mu.Unlock()
	if opened == nil {
		return nil
	}
	select {
	case <-opened:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
