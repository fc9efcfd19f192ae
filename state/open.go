package state

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"sync-agent/state/entry"
)

const (
	fileName = "state.db"
	readers  = 8
)

// Options are what a run tells its state.
type Options struct {
	Identity
	StateDir string
	Name     string
	JobID    entry.JobID // the setting, or empty
	Naming   string      // the nameEncoding
	Mirror   bool
	Catalog  bool   // the job keeps one
	Rules    string // see Reader.Rules
	// HeaderChange may be nil.
	HeaderChange HeaderChange
}

var (
	ErrNoState = errors.New("this job has not run yet")
	errLocked  = errors.New("another agent is running this job")
)

// Open takes the job's lock and opens its state, which it creates or migrates as needed.
func Open(opts Options) (*DB, error) { return openFor(newDB(opts.Dir(opts.StateDir)), opts) }

func openFor(db *DB, opts Options) (*DB, error) {
	db, err := lockAndOpen(db)
	if err != nil {
		return nil, err
	}
	if err := db.register(opts); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// Reopen is Open for a job's folder that has a state already.
func Reopen(dir string) (*DB, error) {
	if !hasState(dir) {
		return nil, ErrNoState
	}
	return lockAndOpen(newDB(dir))
}

// hasState is true also of a state that may not be looked at, so that opening it says why.
func hasState(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, fileName))
	return !errors.Is(err, fs.ErrNotExist)
}

func newDB(dir string) *DB {
	db := &DB{
		Reader:       &Reader{dir: dir},
		lock:         flock.New(filepath.Join(dir, "lock")),
		queueChanged: make(chan struct{}, 1),
	}
	db.folding.Store(&entry.Folding{})
	return db
}

func (db *DB) takeLock() error {
	locked, err := db.lock.TryLock()
	if err != nil {
		return db.describe(err)
	}
	if !locked {
		return entry.WithCure(fmt.Errorf("%w (its state is in %s)", errLocked, db.dir), "see agent status, and wait for it or stop it")
	}
	return nil
}

func lockAndOpen(db *DB) (*DB, error) {
	if err := os.MkdirAll(db.dir, 0o700); err != nil {
		return nil, db.describe(err)
	}
	if err := db.takeLock(); err != nil {
		return nil, err
	}
	if err := db.open(); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

func (db *DB) open() error {
	if err := db.createFile(); err != nil {
		return db.describe(err)
	}
	if err := db.connectWriter(); err != nil {
		return db.describe(err)
	}
	if err := db.connectReaders(url.Values{"_query_only": {"1"}}); err != nil {
		return err
	}
	return db.migrate()
}

// createFile comes before SQLite, which would make the file readable by all. The WAL takes the file's mode.
func (db *DB) createFile() error {
	file, err := os.OpenFile(db.file(), os.O_CREATE|os.O_EXCL|os.O_RDWR, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	db.created = true
	return file.Close()
}

func (db *DB) connectWriter() (err error) {
	// Syncing starts off, since turning the WAL on would wait for the disk three times.
	db.writer, err = connect(db.file(), url.Values{"_synchronous": {"OFF"}, "_cache_size": {"-12288"}})
	if err != nil {
		return err
	}
	db.conn, err = db.writer.Conn(background)
	if err != nil {
		return err
	}
	_, err = db.conn.ExecContext(background, `
		PRAGMA journal_mode = WAL;
		PRAGMA synchronous = NORMAL;
		PRAGMA temp_store = MEMORY;
		PRAGMA wal_autocheckpoint = 8192;
		PRAGMA journal_size_limit = 33554432`)
	if err == nil && db.throwaway {
		_, err = db.conn.ExecContext(background, "PRAGMA synchronous = OFF")
	}
	return err
}

func (db *DB) register(opts Options) (err error) {
	db.naming, err = entry.NewNaming(opts.Naming)
	if err != nil {
		return err
	}
	return db.write(func(t *tx) {
		t.exec(`INSERT INTO job (name, source, destination, scope, default_id, naming, secret, created)
			SELECT ?, ?, ?, ?, ?, ?, randomblob(16), ? WHERE NOT EXISTS (SELECT 1 FROM job)`,
			opts.Name, opts.Source, opts.Destination, opts.Scope, string(opts.DefaultID()), opts.Naming, packTime(time.Now()))
		if t.exec("UPDATE job SET naming = ?1 WHERE naming != ?1", opts.Naming) > 0 {
			t.recheckSpelledKeys()
		}
		if t.exec("UPDATE job SET mirror = ?1 WHERE mirror != ?1", opts.Mirror) > 0 {
			// A confirmation does not outlast the mirror that it was given for.
			t.exec("UPDATE files SET confirmed = NULL WHERE confirmed IS NOT NULL")
		}
		t.recheckHeaders(opts.HeaderChange)
		t.exec("UPDATE job SET name = ?, rules = ?, configured_id = ?", opts.Name, opts.Rules, string(opts.JobID))
		t.noteUnrecorded()
		t.noteDisputes()
		t.noteFormerFolders()
		t.setJournaling(opts.Catalog)
		var folding entry.Folding
		t.row("SELECT folds_case, folds_unicode FROM job", nil, &folding.Case, &folding.Unicode)
		db.folding.Store(&folding)
	})
}

// Close removes a state that it made for a job which never got going, so that a
// mistyped bucket does not stay in agent status for ever.
func (db *DB) Close() error {
	remove := db.throwaway || db.created && db.neverUsed() && !db.mayHaveSnapshots()
	unsynced := db.cancelSync()
	errs := []error{db.Reader.Close()}
	if db.conn != nil {
		errs = append(errs, db.conn.Close())
	}
	if db.writer != nil {
		errs = append(errs, db.writer.Close())
	}
	if unsynced && !remove {
		db.syncWAL() // it is still there if another process has the state open
	}
	errs = append(errs, db.lock.Unlock())
	if remove {
		errs = append(errs, os.RemoveAll(db.dir))
	}
	return errors.Join(errs...)
}

func (db *DB) neverUsed() bool {
	if db.pool == nil {
		return false
	}
	unused, err := db.exists(`SELECT 1 FROM job WHERE scanned + audited + executions = 0
		AND NOT EXISTS (SELECT 1 FROM queue) AND NOT EXISTS (SELECT 1 FROM dirs)`)
	return err == nil && unused
}
