package fusefs

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/singleflight"

	"sync-agent/syncer/catalog"
)

const (
	// hourlyFor is how far back each hour is listed.
	hourlyFor = 24 * time.Hour
	// daysLast is how long the list of the days before that is believed. Only a prune changes it.
	daysLast = time.Hour
)

// periods knows the last moment of each recent hour, and of each day.
type periods struct {
	opts     CatalogOptions
	lifetime context.Context

	// listing lets one caller at a time use the fields below.
	listing                 singleflight.Group
	hours, days             []time.Time
	hoursListed, daysListed time.Time
}

// lastMoments gives some moments twice.
func (p *periods) lastMoments(ctx context.Context) ([]time.Time, error) {
	return await[[]time.Time](ctx, p.listing.DoChan("", func() (any, error) {
		if err := p.refresh(); err != nil {
			return nil, err
		}
		// A recent day's last moment is that of an hour, and the hours are the fresher list.
		since := p.hoursListed.Add(-hourlyFor)
		earlier := slices.DeleteFunc(slices.Clone(p.days), since.Before)
		return append(earlier, p.hours...), nil
	}))
}

func (p *periods) refresh() error {
	now := time.Now()
	opts := catalog.Options{Bucket: p.opts.Whole, Prefix: p.opts.Prefix}
	if now.Sub(p.daysListed) > daysLast {
		days, err := catalog.LastMoments(p.lifetime, opts, catalog.Day, time.Time{})
		if err != nil {
			return err
		}
		p.days = days
		p.daysListed = now
	}
	if now.Sub(p.hoursListed) > p.opts.Staleness {
		hours, err := catalog.LastMoments(p.lifetime, opts, catalog.Hour, now.Add(-hourlyFor))
		if err != nil {
			return err
		}
		p.hours = hours
		p.hoursListed = now
	}
	return nil
}

// await returns the result of a call that goes on if the caller leaves.
func await[T any](ctx context.Context, call <-chan singleflight.Result) (value T, err error) {
	select {
	case result := <-call:
		if result.Err != nil {
			return value, result.Err
		}
		return result.Val.(T), nil
	case <-ctx.Done():
		return value, ctx.Err()
	}
}
