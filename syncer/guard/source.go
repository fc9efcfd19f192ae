package guard

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/watcher/localfs"
)

// ErrAway is in the error for a part of the source that is unmounted or swapped.
var ErrAway = errors.New("the source")

type SourceOptions struct {
	Tree    *localfs.Tree // nil for a remote source, whose volume only a scan can judge
	State   *state.DB
	Tracker *events.Tracker
	// Accept takes whatever file systems are there for the right ones.
	Accept bool
	// AllowRemade lets an ordinary folder be made anew on its file system. It is for a run that deletes nothing.
	AllowRemade bool
	// AcceptCure says how a user accepts a change.
	AcceptCure string
	// FirstTop is the folder that the source's path led to when the job began.
	FirstTop string
}

// Source knows which file systems the source is made of, and which of them are away.
type Source struct {
	opts     SourceOptions
	returned chan struct{}
	// acceptsNext has the next scan of a remote source take the root that it finds for the right one.
	acceptsNext atomic.Bool

	mu         sync.Mutex
	known      map[entry.Path]entry.Volume
	away       map[entry.Path]error
	silent     bool // some can change without events
	announcing bool
	followed   bool // the links in the source's path, at least once
}

func NewSource(opts SourceOptions) (*Source, error) {
	known, err := opts.State.Volumes()
	if err != nil {
		return nil, err
	}
	return &Source{opts: opts, returned: make(chan struct{}, 1), known: known, away: map[entry.Path]error{}}, nil
}

// Announce has each volume that goes or comes back told of from now on. The channel
// is signalled when one is back, and so needs a scan.
func (s *Source) Announce() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.announcing = true
	return s.returned
}

// Admit judges what a scan has found at dir.
func (s *Source) Admit(dir entry.Path, found entry.Volume) error {
	accepted := dir == entry.Root && s.acceptsNext.Swap(false)
	return s.admit(dir, found, s.opts.Accept || accepted)
}

func (s *Source) admit(dir entry.Path, found entry.Volume, accept bool) error {
	bare := dir == entry.Root && s.isBareNewRoot(found)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.judge(dir, found, accept, bare)
}

// Check makes sure, right now, that the file systems on the way to a path are there.
func (s *Source) Check(path entry.Path) error { return s.review(s.opts.Accept, path.Within) }

// RefreshFor is Refresh for only the file systems on the way to these paths.
func (s *Source) RefreshFor(paths []entry.Path) error {
	return unlessAway(s.review(s.opts.Accept, func(top entry.Path) bool {
		return slices.ContainsFunc(paths, func(path entry.Path) bool { return path.Within(top) })
	}))
}

// HungPart is the part of the source that an error for the path says does not answer.
func (s *Source) HungPart(path entry.Path, err error) (part entry.Path, hung bool) {
	if s.opts.Tree == nil || !localfs.IsHung(err) {
		return "", false
	}
	return s.opts.Tree.HungPart(path, err), true
}

// Refresh looks at all of them again. Their being away is no error here.
func (s *Source) Refresh() error { return s.reviewAll(s.opts.Accept) }

// AcceptAll makes the file systems that are there now the recorded ones.
func (s *Source) AcceptAll() error {
	s.acceptsNext.Store(s.opts.Tree == nil)
	return s.reviewAll(true)
}

func (s *Source) reviewAll(accept bool) error {
	return unlessAway(s.review(accept, func(entry.Path) bool { return true }))
}

func unlessAway(err error) error {
	if errors.Is(err, ErrAway) {
		return nil
	}
	return err
}

// review looks again at the volumes for whose tops concerns is true, from the
// root down, and returns the first that is away.
func (s *Source) review(accept bool, concerns func(top entry.Path) bool) (first error) {
	if s.opts.Tree == nil {
		return nil
	}
	for _, top := range s.tops() {
		belowAway := top != entry.Root && s.Away(top.Parent()) != nil
		if !concerns(top) || belowAway || s.opts.Tree.Filter.Check(top) != "" {
			continue
		}
		err := s.lookAt(top, accept)
		if err != nil && !errors.Is(err, ErrAway) {
			return err
		}
		if first == nil {
			first = err
		}
	}
	return first
}

func (s *Source) tops() []entry.Path {
	tops := append(s.opts.Tree.HungTops(), entry.Root)
	s.mu.Lock()
	defer s.mu.Unlock()
	tops = slices.AppendSeq(tops, maps.Keys(s.known))
	tops = slices.AppendSeq(tops, maps.Keys(s.away))
	slices.Sort(tops)
	return slices.Compact(tops)
}

func (s *Source) lookAt(top entry.Path, accept bool) error {
	found, err := s.volumeAt(top, accept)
	// A mount point that has been removed is judged as a folder with nothing mounted.
	removedMountPoint := top != entry.Root && errors.Is(err, entry.ErrAbsent)
	if err != nil && !removedMountPoint {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.markAway(top, s.unusable(top, err))
	}
	return s.admit(top, found, accept)
}

func (s *Source) judge(dir entry.Path, found entry.Volume, accept, bare bool) error {
	s.silent = s.silent || found.Silent
	found.Silent = false
	known := s.known[dir]
	if found.Hollow {
		return s.markAway(dir, Hollow(s.place(dir)))
	}

	remade := !known.Mounted && !found.Mounted && known.FileSystem == found.FileSystem && (known.Name == "" || known.Name == found.Name)
	// Whether a folder is a mount point is not told alike by every kernel and release.
	stillMounted := found.Mounted || !known.Mounted
	sameFolder := isSameFolder(known, found, bare)
	flipped := s.isFlipped(known, found)
	laterSnapshot := found.Lineage.Follows(known.Lineage) && found.Inode == known.Inode
	accept = accept || stillMounted && (sameFolder || laterSnapshot) || remade && s.opts.AllowRemade || flipped && !bare
	there, err := isThere(known, found, accept, func() (bool, error) { return s.opts.State.HasFiles(dir) })
	if err != nil {
		return err
	}
	if !there {
		return s.markAway(dir, s.swapped(dir, known, found))
	}
	if found != known {
		if err := s.remember(dir, found); err != nil {
			return err
		}
	}
	if flipped && s.announcing {
		s.opts.Tracker.Note(events.Info, "the source now leads to %s", entry.Printable(found.Target))
		s.askForScan()
	}
	return s.markBack(dir)
}

func (s *Source) remember(dir entry.Path, volume entry.Volume) error {
	if err := s.opts.State.SaveVolume(dir, volume); err != nil {
		return err
	}
	if volume == (entry.Volume{}) {
		delete(s.known, dir)
	} else {
		s.known[dir] = volume
	}
	return nil
}

func (s *Source) markAway(dir entry.Path, cause error) error {
	if s.away[dir] == nil && s.announcing {
		s.opts.Tracker.Note(events.Trouble, "%s", entry.Explain(cause))
	}
	s.away[dir] = cause
	return cause
}

func (s *Source) markBack(dir entry.Path) error {
	wasAway := s.away[dir] != nil
	delete(s.away, dir)
	if !wasAway || !s.announcing {
		return nil
	}
	s.opts.Tracker.Note(events.Recovery, "the source at %s is back", entry.Printable(s.place(dir)))
	s.askForScan()
	return s.opts.State.Enqueue([]state.Notice{{Path: dir}}) // clears its failure
}

func (s *Source) askForScan() {
	select {
	case s.returned <- struct{}{}:
	default:
	}
}

func (s *Source) unusable(dir entry.Path, cause error) error {
	abs := s.place(dir)
	if localfs.IsHung(cause) {
		return entry.WithCure(fmt.Errorf("%w at %s is on hold: %w", ErrAway, abs, cause), entry.CureOf(cause))
	}
	if errors.Is(cause, entry.ErrAbsent) {
		return entry.WithCure(fmt.Errorf("%w %s is not there, or is not a directory", ErrAway, abs), "check the path, or mount it")
	}
	return entry.WithCure(fmt.Errorf("%w %s: %s", ErrAway, abs, cause.Error()), entry.CureOf(cause))
}

func (s *Source) swapped(dir entry.Path, known, found entry.Volume) error {
	what := "is not the directory or file system that was synced"
	cure := "put it back, or if the change is meant, " + s.opts.AcceptCure + "; what is not there then counts as deleted"
	switch {
	case s.isFlipped(known, found):
		what = "is empty, where the source's link used to lead to files"
	case IsUnmounted(known, found):
		what = "is not mounted"
	case known.Lineage.Follows(found.Lineage):
		what = "is an older snapshot than the one that was synced"
	case dir == entry.Root && s.opts.Tree != nil:
		cure += ". To read a new snapshot at each run, set snapshotCommand"
	}
	return entry.WithCure(fmt.Errorf("%w at %s %s, so nothing there is sent or deleted", ErrAway, s.place(dir), what), cure)
}

// Hollow is the error for a volume of which a snapshot has only the bare folder.
func Hollow(abs string) error {
	cause := fmt.Errorf("%w at %s is a mount or a subvolume that the snapshot does not hold, so nothing there is sent or deleted",
		ErrAway, entry.Printable(abs))
	return entry.WithCure(cause, "exclude it and give it a job of its own, or mount a snapshot of it at that place in the snapshot")
}

// Away is why the path cannot be trusted, as far as is known, or nil.
func (s *Source) Away(path entry.Path) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for top, cause := range s.away {
		if path.Within(top) {
			return cause
		}
	}
	return nil
}

// AllAway has the cause for each volume that is away, by its top.
func (s *Source) AllAway() map[entry.Path]error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.away)
}

// AnySilent reports whether a part of the source can change without events.
func (s *Source) AnySilent() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.silent
}

// Unlisted returns a part of the source that is away or cannot be listed, or nil.
func (s *Source) Unlisted() (*entry.Path, error) {
	if away := s.AllAway(); len(away) > 0 {
		return new(slices.Min(slices.Collect(maps.Keys(away)))), nil
	}
	return s.opts.State.Unlisted()
}
