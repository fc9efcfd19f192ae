package localfs

import (
	"os"
	"sync"
	"time"
)

// worthSyncingAll is the number of files from which one sync of their whole file
// system, in which the kernel merges their writes, costs less than one each.
const (
	worthSyncingAll = 32
	gatherFor       = 15 * time.Millisecond
)

// syncer gets files onto the disk. Those that come while a round is under way share the next.
type syncer struct {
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

func (s *syncer) sync(file *os.File) error {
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
