// Package history answers agent history: it finds out what a name is, and prints a
// folder's timeline or a file's versions. It reads only the bucket.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
)

// Step is the length of a timeline's periods.
type Step string

const (
	// HoursThenDays has hours for the last day or two.
	HoursThenDays Step = ""
	Hours         Step = "hour"
	Days          Step = "day"
)

type Options struct {
	Console *report.Console
	By      Step
	// Since may be zero.
	Since time.Time
	// Limit is the most versions to show, or zero for all.
	Limit int
}

// Target is what is asked about.
type Target struct {
	Config *configs.Job
	// Job is empty for a location that was given by itself.
	Job string
	// Location has the name of the file or folder as its prefix.
	Location configs.Location
	// IsFolder is set if the name was written with a final slash.
	IsFolder bool
}

// ErrUnknownPath is for a name that no moment has.
var ErrUnknownPath = errors.New("no moment of the catalog has this path")

// inquiry is the work on one target.
type inquiry struct {
	Options
	past    *job.History
	printer report.PastPrinter
}

// Show returns report.Incomplete if part of the history cannot be read.
func Show(ctx context.Context, options Options, target Target) error {
	past, err := job.OpenHistory(ctx, target.Config, target.Location)
	if err != nil {
		return err
	}
	defer past.Close()
	if past.IsEmpty() {
		return noCatalog(past)
	}
	q := &inquiry{Options: options, past: past, printer: report.PastPrinter{Console: options.Console, Job: target.Job}}
	if past.IsOfWholeJobs() {
		err = q.showTimeline(ctx)
	} else {
		err = q.showPath(ctx, target.IsFolder)
	}
	if len(past.Faults) == 0 || err != nil && !errors.Is(err, ErrUnknownPath) {
		return err
	}
	for _, fault := range past.Faults {
		options.Console.Error(target.Job, entry.WithCure(fault, "the moments that need it are left out"))
	}
	return report.Incomplete
}

func noCatalog(past *job.History) error {
	if slices.Contains(past.Forbidden, entry.Key(past.Location.Prefix)) {
		return entry.Refusal("the credentials may not look for a catalog in "+past.Location.String(), "grant them s3:ListBucket")
	}
	return entry.Refusal("there is no catalog at or above "+past.Location.String(),
		"give the destination of a job that has run from a directory, or a path in it")
}

// showPath takes a name that has been both a file and a folder for what it was last.
func (q *inquiry) showPath(ctx context.Context, isFolder bool) error {
	folder := entry.Path(q.past.Location.Prefix)
	exists, err := q.past.HasNow(ctx, folder)
	if err != nil {
		return err
	}
	if exists {
		return q.showTimeline(ctx)
	}
	departure, _, err := q.versionsOf(ctx, folder, 2)
	if err != nil {
		return err
	}
	var versions []*catalog.Version
	var hasMore bool
	if !isFolder {
		versions, hasMore, err = q.versionsOf(ctx, folder.Bare(), q.Limit)
		if err != nil {
			return err
		}
	}
	switch {
	case len(versions) > 0 && (len(departure) == 0 || !versions[0].HasLeft() || versions[0].Recorded.After(departure[0].Recorded)):
		return q.showVersions(ctx, versions, hasMore)
	case len(departure) > 0:
		q.printer.GoneFolder(departure)
		return q.showTimeline(ctx)
	}
	return entry.WithCure(fmt.Errorf("%s: %w", strings.TrimSuffix(q.past.Location.String(), "/"), ErrUnknownPath),
		"check its spelling; agent explain says why a file has not been stored")
}

// usualReach is how far a timeline goes back from the last moment, which may be long ago.
const usualReach = 30 * 24 * time.Hour

func (q *inquiry) showTimeline(ctx context.Context) error {
	newest, err := q.past.Newest(ctx)
	if err != nil {
		return err
	}
	scale := catalog.Scale{Since: cmp.Or(q.Since, newest.Add(-usualReach))}
	switch q.By {
	case HoursThenDays:
		scale.HoursSince = catalog.Day.Start(newest.Add(-24 * time.Hour))
	case Days:
		scale.HoursSince = catalog.Day.Start(latestPossible)
	case Hours:
	}
	timeline, err := q.past.Timeline(ctx, scale)
	if err != nil {
		return err
	}
	oldest, err := q.past.Oldest(ctx)
	if err != nil {
		return err
	}
	q.printer.Timeline(timeline, oldest, oldest.Before(scale.Since))
	return nil
}

// latestPossible is the last time that the name of a head can hold.
var latestPossible = time.Unix(0, math.MaxInt64)
