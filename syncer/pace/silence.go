package pace

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"sync-agent/state/entry"
)

// A server that has frozen refuses nothing, so its requests fail only after StallTimeout, and
// are then tried again. To tell sooner, an endpoint that has requests under way and has been
// silent for a while is probed. If the probe meets silence too, that is an outage. No request
// is cut for it: a server may take its time over a large copy.

// silence follows how long an endpoint's requests have waited for any sign of life.
type silence struct {
	watched  bool
	requests atomic.Int64 // under way
	since    atomic.Int64 // in Unix nanoseconds
	checking atomic.Bool  // a check is due or under way
}

// WatchForSilence is for an endpoint whose connections call NoteAlive. It needs a probe.
func (e *Endpoint) WatchForSilence() { e.silence.watched = e.Observer != nil && e.StallTimeout > 0 }

// NoteAlive records that the server has sent bytes, or goes on taking them.
func (e *Endpoint) NoteAlive(now time.Time) { e.silence.since.Store(now.UnixNano()) }

// silencePatience is how long a silence lasts before the probe, and how long the probe gets.
func (e *Endpoint) silencePatience() time.Duration {
	return min(max(e.StallTimeout/5, 3*time.Second), 12*time.Second)
}

func (e *Endpoint) listenDuring(ctx context.Context, request func() error) error {
	if !e.silence.watched || isImpatient(ctx) {
		return request()
	}
	if e.silence.requests.Add(1) == 1 {
		e.NoteAlive(time.Now())
	}
	defer e.silence.requests.Add(-1)
	e.scheduleSilenceCheck()
	return request()
}

func (e *Endpoint) scheduleSilenceCheck() {
	if e.silence.requests.Load() > 0 && e.silence.checking.CompareAndSwap(false, true) {
		time.AfterFunc(e.silencePatience()/4, func() {
			e.checkSilence()
			e.silence.checking.Store(false)
			e.scheduleSilenceCheck()
		})
	}
}

func (e *Endpoint) checkSilence() {
	since := time.Unix(0, e.silence.since.Load())
	isSilent := func() bool {
		waitsForLimit := Endpoints{e}.Crawling(time.Now().Add(-e.silencePatience()))
		return e.silence.requests.Load() > 0 && e.silence.since.Load() == since.UnixNano() && !waitsForLimit
	}
	if time.Since(since) < e.silencePatience() || e.Outage() != nil || !isSilent() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), e.silencePatience())
	defer cancel()
	err := e.probe(ctx)
	if entry.ClassOf(err) == entry.ThisFile && ctx.Err() == nil {
		e.NoteAlive(time.Now())
	}
	if !isSilent() {
		return
	}
	cause := &entry.Failure{
		Class: entry.ThisEndpoint,
		Err:   fmt.Errorf("the endpoint has not answered for %s", time.Since(since).Round(time.Second)),
		Cure:  "check the server and the network",
	}
	_, _ = e.noteFailure(cause, true, false) // giving up is left to the requests
	if !isSilent() {
		e.endStreak() // the answer came just too early to end it
	}
}
