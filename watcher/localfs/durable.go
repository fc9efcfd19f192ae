package localfs

import (
	"fmt"
	"os"
	"sync"
	"time"

	"sync-agent/state/entry"
)

// worthSyncingAll is the number of files from which one sync of their whole file
// system, in which the kernel merges their writes, costs less than one each.
const (
	worthSyncingAll = 32
	gatherFor       = 15 * time.Millisecond
)

// flusher gets files onto the disk. Those that come while a round is under way share the next.
type flusher struct {
	mu      sync.Mutex
	open    map[uint64]*syncRound // by device
	syncing sync.Mutex
	ended   time.Time // the last round; under syncing
}

type syncRound struct {
	files int
	once  sync.Once
	whole bool // the file system was synced, and reported no error
}

func (s *flusher) sync(file *os.File) error {
	st, err := statOf(file)
	if err != nil {
		return err
	}
	s.mu.Lock()
	round := s.open[st.device]
	if round == nil {
		round = &syncRound{}
		s.open[st.device] = round
	}
	round.files++
	s.mu.Unlock()

	round.once.Do(func() {
		s.syncing.Lock()
		defer s.syncing.Unlock()
		if time.Since(s.ended) < gatherFor {
			time.Sleep(gatherFor) // files are coming thick and fast
		}
		defer func() { s.ended = time.Now() }()
		s.mu.Lock()
		delete(s.open, st.device)
		s.mu.Unlock()
		round.whole = round.files >= worthSyncingAll && syncFileSystem(file)
	})
	if round.whole {
		return writeError(file)
	}
	return file.Sync()
}

// Flush makes the names given so far survive a power cut. One sync of a directory serves many files.
func (w *Writer) Flush() error {
	w.mu.Lock()
	dirs := w.renamed
	w.renamed = map[entry.Path]struct{}{}
	w.mu.Unlock()
	for path := range dirs {
		// Some file systems cannot sync a directory, and some directories we may not read.
		err := w.withDir(path, (*os.File).Sync)
		if err != nil && !unsupported(err) {
			return fmt.Errorf("sync %s: %w", w.abs(path), err)
		}
	}
	return nil
}
