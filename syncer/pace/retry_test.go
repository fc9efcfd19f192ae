package pace

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"sync-agent/state/entry"
)

type outageCounter struct{ outages int }

func (*outageCounter) Requested(error) {}
func (*outageCounter) Noticed(string)  {}

func (c *outageCounter) Interrupted(cause error) {
	if cause != nil {
		c.outages++
	}
}

func newHealthyEndpoint(opts Options) *Endpoint {
	endpoint := NewEndpoint(opts)
	endpoint.SetProbe(func(context.Context) error { return nil })
	return endpoint
}

func TestOnlyAForeignReplyIsAnOutageWhileTheProbeGetsThrough(t *testing.T) {
	for _, test := range []struct {
		class  entry.Class
		cause  error
		outage bool
	}{
		{entry.Transient, errors.New("the server failed"), false},
		{entry.Throttled, errors.New("slow down"), false},
		{entry.Transient, ErrForeignReply, true},
		{entry.Throttled, ErrForeignReply, true},
		{entry.ThisEndpoint, ErrForeignReply, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			endpoint := newHealthyEndpoint(Options{OutageTimeout: time.Minute})
			err := endpoint.Do(t.Context(), 0, func() error { return &entry.Failure{Class: test.class, Err: test.cause} })
			failsFile := entry.ClassOf(err) == entry.ThisFile
			if errors.Is(err, ErrGaveUp) != test.outage || failsFile == test.outage {
				t.Errorf("%+v ended with %v, of class %s", test, err, entry.ClassOf(err))
			}
		})
	}
}

func TestARequestThatAloneIsBlockedSeldomPausesTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var counter outageCounter
		endpoint := newHealthyEndpoint(Options{Observer: &counter})
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		go func() {
			blocked := &entry.Failure{Class: entry.ThisEndpoint, Err: ErrForeignReply}
			_ = endpoint.Do(ctx, 0, func() error { return blocked }) // it ends with ctx
		}()
		const duration = 10 * time.Millisecond
		done := 0
		for endpoint.Do(ctx, 0, func() error { return Sleep(ctx, duration) }) == nil {
			done++
		}
		synctest.Wait()
		if possible := int(time.Minute / duration); done < possible*9/10 || counter.outages > 40 {
			t.Errorf("%d requests of %d got through, between %d outages", done, possible, counter.outages)
		}
	})
}
