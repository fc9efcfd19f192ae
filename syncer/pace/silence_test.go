package pace

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

type unheeding struct{}

func (unheeding) Requested(error)   {}
func (unheeding) Interrupted(error) {}
func (unheeding) Noticed(string)    {}

func TestOnlyAnEndpointThatAnswersNothingIsFrozen(t *testing.T) {
	for name, c := range map[string]struct{ answersProbe, movesBytes, frozen bool }{
		"frozen":         {frozen: true},
		"a long copy":    {answersProbe: true},
		"a slow network": {movesBytes: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			e := NewEndpoint(Options{StallTimeout: time.Minute, Observer: unheeding{}})
			e.SetProbe(func(ctx context.Context) error {
				if c.answersProbe {
					return nil
				}
				return Sleep(ctx, time.Hour)
			})
			e.WatchForSilence()
			err := e.Do(t.Context(), 0, func() error {
				for range 30 {
					time.Sleep(time.Second)
					if c.movesBytes {
						e.NoteAlive(time.Now())
					}
				}
				if frozen := e.Outage() != nil; frozen != c.frozen {
					t.Errorf("%s: after 30 s the outage is %v", name, e.Outage())
				}
				return nil
			})
			if err != nil || e.Outage() != nil {
				t.Errorf("%s: the request gave %v, and left the outage %v", name, err, e.Outage())
			}
		})
	}
}
