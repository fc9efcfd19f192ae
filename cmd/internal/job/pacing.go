package job

import (
	"fmt"
	"sync/atomic"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
)

// Pacing is what holds a job's requests back, and what counts them.
type Pacing struct {
	Endpoints pace.Endpoints
	Budget    *pace.Budget
	// Pause holds back new work and requests while it is shut.
	Pause   *pace.Switch
	Traffic *Traffic

	window   *pace.Switch
	common   pace.Options // of all its endpoints
	observer events.Observer
}

// Traffic counts a job's requests.
type Traffic struct {
	Requests atomic.Int64
	// Errors are by entry.Class. A refusal that was asked for, such as "not found", is one of ThisFile.
	Errors [entry.Throttled + 1]atomic.Int64
}

func (w *Wiring) newPacing() *Pacing {
	allowed := allowanceOf(w.Agent, w.Config)
	if allowed.warning != "" {
		w.Note(events.Note{Kind: events.Warning, Text: allowed.warning})
	}
	p := &Pacing{
		Budget:   pace.NewBudget(allowed.budget),
		Pause:    &pace.Switch{},
		Traffic:  &Traffic{},
		window:   &pace.Switch{},
		observer: w.observers,
	}
	limits := w.limits()
	p.common = pace.Options{
		Sharers:      len(w.Agent.Jobs),
		Concurrency:  int(w.Config.Concurrency),
		MaxRequests:  allowed.requests,
		StallTimeout: time.Duration(w.Config.StallTimeout),
		Gates:        p.gates(),
		Limits:       limits,
		Meters:       limits.Meters(),
	}
	// A job that watches waits out any outage. A run has to end, so that it can be told of and retried.
	if !w.options.Patient || w.Scheduled() {
		p.common.OutageTimeout = time.Duration(w.Config.OutageTimeout)
	}
	return p
}

// limits always has one of the job's own first, since that keeps its requests in line.
func (w *Wiring) limits() pace.Limits {
	own := w.Config.Limit()
	if w.options.Shard != nil {
		own = w.options.Shard.Limit
	}
	total := w.Agent.TotalLimit()
	switch {
	case total == nil && own == nil:
		return nil
	case total == nil:
		return pace.Limits{own}
	case own == nil:
		own = pace.NewLimit(pace.LimitOptions{})
	}
	return pace.Limits{own, total}
}

func (p *Pacing) gates() []pace.Gate { return []pace.Gate{pace.Switches{p.Pause, p.window}} }

// addEndpoint makes the pacing of one of the job's ends, from a copy of its common options.
func (p *Pacing) addEndpoint(name string, options pace.Options) *pace.Endpoint {
	options.Observer = endpointObserver{pacing: p, name: name}
	endpoint := pace.NewEndpoint(options)
	p.Endpoints = append(p.Endpoints, endpoint)
	return endpoint
}

func (p *Pacing) addSource(name string) *pace.Endpoint {
	options := p.common
	options.Flow = pace.Received
	return p.addEndpoint(name, options)
}

func (p *Pacing) addBucket(name string) *pace.Endpoint { return p.addEndpoint(name, p.common) }

// diskWrites is how many files are written and synced at once.
const diskWrites = 384

func (p *Pacing) addDirectory(name string) *pace.Endpoint {
	options := p.common
	if options.Concurrency == 0 {
		options.Concurrency = diskWrites
	}
	if len(p.Endpoints) > 0 { // limits are for the network, where there is one
		options.Limits = nil
		options.Meters = nil
	}
	return p.addEndpoint(name, options)
}

type endpointObserver struct {
	pacing *Pacing
	name   string
}

func (o endpointObserver) Requested(err error) {
	traffic := o.pacing.Traffic
	traffic.Requests.Add(1)
	if err != nil {
		traffic.Errors[entry.ClassOf(err)].Add(1)
	}
}

func (o endpointObserver) Interrupted(cause error) {
	if cause == nil {
		o.note(events.Recovery, o.name+" answers again; resumed")
		return
	}
	paused := "paused"
	if timeout := o.pacing.common.OutageTimeout; timeout > 0 {
		paused = fmt.Sprintf("paused for up to %s (outageTimeout)", timeout)
	}
	o.note(events.Trouble, fmt.Sprintf("%s until %s works again: %s", paused, o.name, entry.Explain(cause)))
}

func (o endpointObserver) Noticed(news string) { o.note(events.Warning, o.name+": "+news) }

func (o endpointObserver) note(kind events.NoteKind, text string) {
	o.pacing.observer.Note(events.Note{Kind: kind, Text: text})
}
