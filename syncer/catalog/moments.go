package catalog

import (
	"context"
	"errors"
	"slices"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// A moment is the time of a head. The tree of any other time is that of the last moment before it.

// Period is a unit of the local calendar.
type Period uint8

const (
	Hour Period = iota
	Day
	Month
)

// Start is when the period that holds the time began.
func (p Period) Start(t time.Time) time.Time {
	t = t.Local()
	year, month, day := t.Date()
	switch p {
	case Hour: // by subtraction, since a clock that is set back has two hours of one name
		return t.Add(-time.Duration(t.Minute())*time.Minute - time.Duration(t.Second())*time.Second - time.Duration(t.Nanosecond()))
	case Month:
		day = 1
	case Day:
	}
	return time.Date(year, month, day, 0, 0, 0, 0, time.Local)
}

// LastMoments returns, newest first, the last moment of each period that has one, back to the period
// that holds since. That may be zero. It reads only names and the records of prunes, with at most one request for each job and period.
func LastMoments(ctx context.Context, opts Options, period Period, since time.Time) ([]time.Time, error) {
	var moments []time.Time
	for _, base := range opts.bases() {
		jobs, err := listJobFolders(ctx, opts.Bucket, base)
		if err != nil && !errors.Is(err, store.ErrDenied) {
			return nil, err
		}
		for _, job := range jobs {
			own, err := lastMomentsIn(ctx, opts.Bucket, &job, period, since)
			if err != nil {
				return nil, err
			}
			moments = append(moments, own...)
		}
	}
	slices.SortFunc(moments, func(a, b time.Time) int { return b.Compare(a) })
	return slices.CompactFunc(moments, func(a, b time.Time) bool { return period.Start(a).Equal(period.Start(b)) }), nil
}

func lastMomentsIn(ctx context.Context, bucket Bucket, job *jobFolder, period Period, since time.Time) (moments []time.Time, err error) {
	thinnings, err := job.readThinnings(ctx, bucket)
	if err != nil {
		return nil, blame(ctx, job.key(), err)
	}
	folder := job.key()
	var reached time.Time // the start of the oldest period so far
	for after := entry.Key(""); ; after = folder + entry.Key(countdown(reached)) {
		known := len(moments)
		err := bucket.List(ctx, folder, after, false, func(objects []entry.Object, _ []entry.Key) bool {
			for _, head := range namesAmong(objects, folder) {
				isEarlier := reached.IsZero() || head.written.Before(reached)
				if isEarlier && thinnings.Keep(head.written) {
					moments = append(moments, head.written)
					reached = period.Start(head.written)
				}
			}
			return len(moments) == known // the rest of a busy period is skipped
		})
		if err != nil || len(moments) == known || !reached.After(since) {
			return slices.DeleteFunc(moments, func(moment time.Time) bool { return moment.Before(period.Start(since)) }), err
		}
	}
}
