package syncer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
)

// errAway is in the error for a part of the source that is unmounted or swapped.
var errAway = errors.New("the source")

// volumes knows which file systems the source is made of. An unmounted disk looks
// like an empty folder; by this record it is told from one, with no marker file.
type volumes struct {
	run *run

	mu     sync.Mutex
	known  map[entry.Path]entry.Volume
	away   map[entry.Path]error
	silent bool // some can change without events
}

func loadVolumes(r *run) (*volumes, error) {
	known, err := r.State.Volumes()
	return &volumes{run: r, known: known, away: map[entry.Path]error{}}, err
}

// admit judges what a scan has found at dir.
func (v *volumes) admit(dir entry.Path, found entry.Volume) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.judge(dir, found, nil, v.run.AcceptSource)
}

func (v *volumes) judge(dir entry.Path, found entry.Volume, lookErr error, accept bool) error {
	v.silent = v.silent || found.Silent
	found.Silent = false
	known := v.known[dir]
	if lookErr != nil && (dir == entry.Root || !errors.Is(lookErr, entry.ErrAbsent)) {
		return v.markAway(dir, v.unusable(dir, lookErr))
	}
	if found != known {
		atStake, err := v.run.State.HasFiles(dir)
		if err != nil {
			return err
		}
		// A one-off run that deletes nothing lets an ordinary folder be made anew.
		remade := v.run.oneOff() && !v.run.Mirror && !known.Mounted && !found.Mounted && known.FileSystem == found.FileSystem
		if atStake && !accept && !remade {
			return v.markAway(dir, v.swapped(dir, known, found))
		}
		if err := v.run.State.SaveVolume(dir, found); err != nil {
			return err
		}
		if v.known[dir] = found; found == (entry.Volume{}) {
			delete(v.known, dir)
		}
	}
	if v.away[dir] != nil {
		delete(v.away, dir)
		if !v.run.oneOff() {
			v.run.note(events.Recovery, "the source at %s is back", entry.Printable(v.run.Tree.Abs(dir)))
			v.run.daemon.requestScan()
			return v.run.enqueue([]state.Notice{{Path: dir}}) // clears its failure
		}
	}
	return nil
}

func (v *volumes) unusable(dir entry.Path, cause error) error {
	if errors.Is(cause, entry.ErrAbsent) {
		return entry.WithCure(fmt.Errorf("%w %s is not there, or is not a directory", errAway, v.run.Tree.Abs(dir)), "check the path, or mount it")
	}
	return entry.WithCure(fmt.Errorf("%w %s: %s", errAway, v.run.Tree.Abs(dir), cause.Error()), entry.CureOf(cause))
}

func (v *volumes) swapped(dir entry.Path, known, found entry.Volume) error {
	what := "is not the directory or file system that was synced"
	if known.Mounted && !found.Mounted {
		what = "is not mounted"
	}
	accept := "run once with -D acceptSource=true"
	if !v.run.oneOff() {
		accept = "run agent rescan --accept-source"
	}
	return entry.WithCure(fmt.Errorf("%w at %s %s, so nothing there is sent or deleted", errAway, v.run.Tree.Abs(dir), what),
		"put it back, or if the change is meant, "+accept)
}

func (v *volumes) markAway(dir entry.Path, cause error) error {
	if v.away[dir] == nil && !v.run.oneOff() && v.run.daemon.started.Load() {
		v.run.note(events.Trouble, "%s", entry.Explain(cause))
	}
	v.away[dir] = cause
	return cause
}

// review looks again at the file systems for whose tops concerns is true, from the
// root down, and returns the first that is away.
func (v *volumes) review(accept bool, concerns func(top entry.Path) bool) (first error) {
	if v.run.Tree == nil {
		return nil
	}
	v.mu.Lock()
	tops := slices.AppendSeq(slices.AppendSeq([]entry.Path{entry.Root}, maps.Keys(v.known)), maps.Keys(v.away))
	v.mu.Unlock()
	slices.Sort(tops)
	for _, top := range slices.Compact(tops) {
		if !concerns(top) || v.run.Filter.Check(top) != "" || top != entry.Root && v.awayAt(top.Parent()) != nil {
			continue
		}
		found, err := v.run.Tree.Volume(top)
		v.mu.Lock()
		err = v.judge(top, found, err, accept)
		v.mu.Unlock()
		if err != nil && !errors.Is(err, errAway) {
			return err
		}
		first = cmp.Or(first, err)
	}
	return first
}

// check makes sure, right now, that the file systems on the way to a path are there.
func (v *volumes) check(path entry.Path) error { return v.review(v.run.AcceptSource, path.Within) }

// refresh looks at all of them. Their being away is no error here.
func (v *volumes) refresh() error { return v.reviewAll(v.run.AcceptSource) }

func (v *volumes) reviewAll(accept bool) error {
	if err := v.review(accept, func(entry.Path) bool { return true }); !errors.Is(err, errAway) {
		return err
	}
	return nil
}

// awayAt is why the path cannot be trusted, as far as is known, or nil.
func (v *volumes) awayAt(path entry.Path) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	for top, cause := range v.away {
		if path.Within(top) {
			return cause
		}
	}
	return nil
}

func (v *volumes) absentees() map[entry.Path]error {
	v.mu.Lock()
	defer v.mu.Unlock()
	return maps.Clone(v.away)
}

func (v *volumes) anySilent() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.silent
}
