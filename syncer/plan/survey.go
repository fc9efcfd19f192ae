// Package plan sums a dry run up: what it has met (survey.go), how long the run
// would take (duration.go) and what it would cost (cost.go).
//
// It decides nothing. Its figures are the dry run's events and its store.Load, in memory that no tree can grow.
package plan

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/watcher/localfs"
)

// Amount is some files and their size.
type Amount struct {
	Files int64 `json:"files"`
	Bytes int64 `json:"bytes"`
}

func (a *Amount) add(size int64) {
	a.Files++
	a.Bytes += size
}

// Amounts say what would become of the source's files.
type Amounts struct {
	New      Amount `json:"new"`
	Replaced Amount `json:"replaced"`
	There    Amount `json:"already_there"`
	// Kept are those of which the overwrite policy keeps another version.
	Kept     Amount `json:"kept,omitzero"`
	TooYoung Amount `json:"too_young,omitzero"`
	Excluded Amount `json:"excluded"`
	// MoreExcluded says that not all that is excluded has been counted.
	MoreExcluded bool `json:"more_excluded,omitempty"`
}

// Survey hears a dry run's events. Its results may be read once that has ended.
type Survey struct {
	Amounts Amounts
	// Sizes, Ages and Folders are of the files that would be stored.
	Sizes, Ages Histogram
	Folders     Folders
	Failures    Groups
	// Losses are the paths that a restore would not give back as they are.
	Losses Groups
	// Billed is the size of the new and replaced files, and BilledThere that of those already there, as a provider counts them.
	Billed, BilledThere int64

	opts       Options
	mu         sync.Mutex
	namesTaken atomic.Int64 // of mostExcludedNames
}

type Options struct {
	Now time.Time
	// MinBilledSize is what a smaller object counts for.
	MinBilledSize int64
	// KeepsAllPaths has the groups keep all their paths, on disk.
	KeepsAllPaths bool
}

// NewSurvey returns one that must be closed.
func NewSurvey(opts Options) *Survey {
	return &Survey{
		opts:     opts,
		Sizes:    newHistogram(sizeClasses),
		Ages:     newHistogram(ageClasses),
		Failures: Groups{keepsAll: opts.KeepsAllPaths},
		Losses:   Groups{keepsAll: opts.KeepsAllPaths},
	}
}

func (s *Survey) Close() {
	s.Failures.close()
	s.Losses.close()
}

var (
	errSpecial     = entry.Refusal("a device, socket or pipe is not stored", "")
	errSkippedLink = entry.Refusal("a symbolic link is not stored", "set symlinks: keep")
	errXattrs      = entry.Refusal("its extended attributes are not all stored", "")
	errKept        = entry.Refusal("the destination keeps another version of it", "see the setting overwrite")
	errTooYoung    = entry.Refusal("it is too young to be sent", "run again later, or lower ignoreModifiedTimeLessThanSeconds")
)

// Add takes an event of a run whose source is that tree, which may be nil.
func (s *Survey) Add(ctx context.Context, event *events.File, tree *localfs.Tree) {
	switch {
	case event.Status == entry.InProgress:
	case event.Status == entry.ConditionNotMatch && event.Detail != events.TooYoung && tree != nil:
		s.addLeftOut(ctx, event.Path, tree)
	default:
		s.count(event)
	}
}

func (s *Survey) count(event *events.File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	size := max(event.Size, 0)
	switch {
	case event.Err != nil:
		s.Failures.add(event.Path, event.Err)
	case event.Status == entry.OK:
		s.countStored(event, size)
	case event.Detail == events.Kept:
		s.Amounts.Kept.add(size)
		s.Losses.add(event.Path, errKept)
	case event.Detail == events.TooYoung:
		s.Amounts.TooYoung.add(size)
		s.Losses.add(event.Path, errTooYoung)
	case event.Status == entry.Skip:
		s.Amounts.There.add(size)
		s.BilledThere += max(size, s.opts.MinBilledSize)
	case event.Status == entry.ConditionNotMatch:
		s.Amounts.Excluded.add(size)
	}
}

func (s *Survey) countStored(event *events.File, size int64) {
	if event.Replaces {
		s.Amounts.Replaced.add(size)
	} else {
		s.Amounts.New.add(size)
	}
	s.Billed += max(size, s.opts.MinBilledSize)
	s.Sizes.add(size, size)
	if !event.ModTime.IsZero() {
		s.Ages.add(int64(s.opts.Now.Sub(event.ModTime)), size)
	}
	s.Folders.add(event.Path, size)
	if event.Detail == events.XattrsDropped {
		s.Losses.add(event.Path, errXattrs)
	}
	if len(event.Dropped) > 0 {
		names := slices.Sorted(slices.Values(event.Dropped))
		s.Losses.add(event.Path, errors.New("it is stored without "+strings.Join(names, ", ")))
	}
}

// mostExcludedNames bounds the time spent on what the run would never look at, such as a folder of snapshots.
const mostExcludedNames = 1_000_000

// addLeftOut measures a path of which the scan has told only the name.
func (s *Survey) addLeftOut(ctx context.Context, path entry.Path, tree *localfs.Tree) {
	isChosen := tree.Filter.Check(path) == ""
	mostNames := mostExcludedNames - s.namesTaken.Load()
	if isChosen {
		mostNames = 1 // only its type can tell why it is left out
	}
	found := tree.MeasureLeftOut(ctx, path, mostNames)
	s.namesTaken.Add(found.Names)

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case isChosen && found.Type == entry.ModeLink && tree.Links == localfs.SkipLinks:
		s.Losses.add(path, errSkippedLink)
	case isChosen && found.IsSpecial():
		s.Losses.add(path, errSpecial)
	default:
		s.Amounts.Excluded.Files += found.Files
		s.Amounts.Excluded.Bytes += found.Bytes
		s.Amounts.MoreExcluded = s.Amounts.MoreExcluded || found.Partial
	}
}
