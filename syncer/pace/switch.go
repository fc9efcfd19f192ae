package pace

import (
	"context"
	"slices"
	"sync"
	"time"

	"sync-agent/syncer/calendar"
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

// Follow keeps the switch open during the shifts only, from before it returns until ctx
// ends. It calls changed with the next opening when it shuts, and with zero when it opens.
func (s *Switch) Follow(ctx context.Context, shifts calendar.Shifts, zone *time.Location, changed func(opens time.Time)) {
	if len(shifts) == 0 {
		return
	}
	update := func() (wait time.Duration) {
		now := time.Now().In(zone)
		inside := shifts.Contains(now)
		switch {
		case inside && s.IsShut():
			s.Open()
			changed(time.Time{})
		case !inside && !s.IsShut():
			s.Shut()
			changed(shifts.Opens(now))
		}
		return calendar.NextMinute(now).Sub(now) // no longer, since the clock may be set
	}
	wait := update()
	go func() {
		for Sleep(ctx, wait) == nil {
			wait = update()
		}
	}()
}

// Switches is a Gate that is open while all of them are.
type Switches []*Switch

func (all Switches) Wait(ctx context.Context) error {
	for {
		shut := slices.IndexFunc(all, (*Switch).IsShut)
		if shut < 0 {
			return nil
		}
		if err := all[shut].Wait(ctx); err != nil {
			return err
		}
	}
}
