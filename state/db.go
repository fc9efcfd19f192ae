// Package state is a job's memory, in SQLite: what is at the destination (the
// index), what is waiting (the queue), open uploads and past runs. All SQL is here.
//
// One process at a time writes, under a lock, through one connection; any number
// read. Reads are short and paged, since an open cursor would keep the WAL from
// being reset. A power cut may lose the last second's commits (durable.go). A scan
// finds that work again, and every step at the destination is safe to repeat.
package state

import (
	"database/sql"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"sync-agent/state/entry"
)

// DB is the state, held for writing.
type DB struct {
	*Reader
	lock      *flock.Flock
	created   bool // by this process
	throwaway bool // a dry run's copy, removed on Close

	mu         sync.Mutex // held for a transaction
	writer     *sql.DB
	conn       *sql.Conn
	change     int64
	parkedAt   int64 // the change at the last Park
	departures int64
	whenFull   func(cause error) bool
	syncTimer  *time.Timer // nil unless a commit waits to be synced
	fileSynced bool

	journals bool // a catalog is kept
	naming   entry.Naming

	batchMu sync.Mutex
	batch   *writeBatch

	queueChanged chan struct{}
	// These say that a table may have rows. When not, each file is spared two statements.
	anyUnrecorded, anyDisputed, anyFormerFolders atomic.Bool

	foldingMu sync.Mutex
	folding   atomic.Pointer[entry.Folding]
}
