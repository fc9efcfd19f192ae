package localfs

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"sync-agent/state/entry"
)

// ErrNotSynced is for a file or a directory that may not have reached the disk.
var ErrNotSynced = errors.New("cannot sync")

const (
	// worthSyncingAll is the number of files from which one sync of their whole file
	// system, in which the kernel merges their writes, costs less than one each.
	worthSyncingAll = 32
	// gatherFor is how long a round waits for more files, if it comes right after another.
	gatherFor = 15 * time.Millisecond
)

// fileSyncer gets files onto the disk. Those that come while a round is under way share the next.
type fileSyncer struct {
	mu        sync.Mutex
	gathering map[uint64]*syncRound // by device

	running   sync.Mutex
	lastEnded time.Time // guarded by running
}

type syncRound struct {
	files     int
	once      sync.Once
	syncedAll bool // the whole file system was synced, and reported no error
}

func (s *fileSyncer) sync(file *os.File) error {
	st, err := statOf(file)
	if err != nil {
		return err
	}
	round := s.join(st.device)
	round.once.Do(func() { s.run(round, st.device, file) })
	if round.syncedAll {
		err = writeError(file)
	} else {
		err = file.Sync()
	}
	if lacksSync(err) {
		return nil
	}
	return err
}

func (s *fileSyncer) join(device uint64) *syncRound {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gathering == nil {
		s.gathering = map[uint64]*syncRound{}
	}
	round := s.gathering[device]
	if round == nil {
		round = &syncRound{}
		s.gathering[device] = round
	}
	round.files++
	return round
}

func (s *fileSyncer) run(round *syncRound, device uint64, file *os.File) {
	s.running.Lock()
	defer s.running.Unlock()
	if time.Since(s.lastEnded) < gatherFor {
		time.Sleep(gatherFor)
	}
	s.mu.Lock()
	delete(s.gathering, device)
	s.mu.Unlock()
	round.syncedAll = round.files >= worthSyncingAll && syncFileSystem(file)
	s.lastEnded = time.Now()
}

// lacksSync reports whether the error is from a file system that has no such call.
// A refusal is not among those: NFS answers so to a write once credentials have expired.
func lacksSync(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL)
}

// dirSet holds the directories, by absolute path, whose changes may not be on the disk yet.
type dirSet struct {
	// flushing keeps a Flush from finding the set empty while another is still at work on it.
	flushing sync.Mutex

	mu   sync.Mutex
	dirs map[string]struct{}
}

func (s *dirSet) add(dirs ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dirs == nil {
		s.dirs = map[string]struct{}{}
	}
	for _, dir := range dirs {
		s.dirs[dir] = struct{}{}
	}
}

func (s *dirSet) takeAll() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	dirs := slices.Sorted(maps.Keys(s.dirs))
	s.dirs = nil
	return dirs
}

// SyncAtFlush has the next Flush sync a directory that this writer has not changed.
func (w *Writer) SyncAtFlush(dir entry.Path) { w.unsynced.add(w.abs(dir)) }

// Flush makes the changes to directories so far survive a power cut. One sync of a
// directory serves many files. After a failure, the next call syncs what this one did not.
func (w *Writer) Flush() error {
	w.unsynced.flushing.Lock()
	defer w.unsynced.flushing.Unlock()
	dirs := w.unsynced.takeAll()
	for i, dir := range dirs {
		if err := w.flushDir(dir); err != nil {
			w.unsynced.add(dirs[i:]...)
			return fmt.Errorf("%w %s: %w", ErrNotSynced, dir, reason(err))
		}
	}
	return nil
}

func (w *Writer) flushDir(abs string) error {
	opened := false
	err := w.withDir(abs, func(dir *os.File) error {
		opened = true
		return syncDir(dir)
	})
	if !opened && errors.Is(err, fs.ErrPermission) {
		syncFromAbove(abs)
		return nil
	}
	if lacksSync(err) {
		return nil
	}
	return err
}

// syncFromAbove does what can be done for a directory that we may write to but not
// open: it syncs the whole file system, through the nearest directory that can be opened.
func syncFromAbove(abs string) {
	for abs != filepath.Dir(abs) {
		abs = filepath.Dir(abs)
		if dir, err := openPlain(abs, forListing); err == nil {
			syncFileSystem(dir)
			dir.Close()
			return
		}
	}
}
