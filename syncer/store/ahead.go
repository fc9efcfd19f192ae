package store

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"

	"sync-agent/state/entry"
)

// Ahead wraps a destination in which one object may be created before a run has decided on it.
// The run sees the destination as it was. If it then makes that very write, no request is needed.
// If it makes another, the object is what a kill leaves: a write of the job's that has no record.
type Ahead struct {
	Destination
	created atomic.Pointer[createdAhead] // nil again once the run has caught up
}

type createdAhead struct {
	target  Target
	body    Body
	written Written
}

func (c *createdAhead) is(target Target, body Body) bool {
	meta := &c.target.Meta
	sameBytes := body.Size == c.body.Size && bytes.Equal(body.Checksum.Sum, c.body.Checksum.Sum)
	sameMeta := maps.Equal(target.Meta.User, meta.User) && maps.Equal(target.Meta.Headers, meta.Headers)
	return target.Key == c.target.Key && target.IfAbsent && sameBytes && sameMeta
}

// HasCreated reports whether an object is known to have gone ahead of the run.
func (a *Ahead) HasCreated() bool { return a.created.Load() != nil }

func (a *Ahead) Put(ctx context.Context, target Target, body Body) (Written, error) {
	if created := a.created.Load(); created != nil && created.is(target, body) {
		a.created.Store(nil)
		return created.written, nil
	}
	return a.Destination.Put(ctx, target, body)
}

func (a *Ahead) List(ctx context.Context, visit func([]entry.Object) error) error {
	created := a.created.Load()
	if created == nil {
		return a.Destination.List(ctx, visit)
	}
	isCreated := func(object entry.Object) bool {
		return object.Key == created.target.Key && entry.SameETag(object.ETag, created.written.ETag)
	}
	return a.Destination.List(ctx, func(objects []entry.Object) error { return visit(slices.DeleteFunc(objects, isCreated)) })
}

// Creator is the destination for the work that goes ahead. That work ends in an error at its first
// look or write, and changes nothing unless that is a write to a key that must be empty.
func (a *Ahead) Creator() Destination {
	return creator{Destination: DryRun(a.Destination, Rehearsal{Empty: true}), ahead: a}
}

type creator struct {
	Destination
	ahead *Ahead
}

var errLeftToRun = errors.New("the rest is left to the run")

func (creator) Head(context.Context, entry.Key) (*Head, error) { return nil, errLeftToRun }

func (c creator) Put(ctx context.Context, target Target, body Body) (Written, error) {
	if !target.IfAbsent {
		return Written{}, errLeftToRun
	}
	if written, err := c.ahead.Destination.Put(ctx, target, body); err == nil {
		c.ahead.created.Store(&createdAhead{target: target, body: body, written: written})
	}
	return Written{}, errLeftToRun
}
