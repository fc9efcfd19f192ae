package state

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"sync-agent/state/entry"
)

// migrations holds one script for each format version, in order. A released
// script is never edited.
//
//go:embed schema/*.sql
var migrations embed.FS

const (
	fileName = "state.db"
	readers  = 8
)

// Identity is what a state belongs to. A job's name is not part of it, so that
// renaming a job loses nothing and pointing it elsewhere inherits nothing.
type Identity struct {
	Source      string
	Destination string
	Scope       string // the span of a shard, or empty
}

// Dir is the folder, under the state directory, of the job with this identity.
func (id Identity) Dir(stateDir string) string { return filepath.Join(stateDir, id.hash("")) }

func (id Identity) hash(salt string) string {
	sum := sha256.Sum256([]byte(strings.Join([]string{id.Source, id.Destination, id.Scope, salt}, "\x00")))
	return hex.EncodeToString(sum[:8])
}

// writer marks the job's objects. The shards of a job share one, whichever machine runs them.
func (id Identity) writer() string {
	if id.Scope != "" {
		return Identity{Source: id.Source, Destination: id.Destination}.hash("")
	}
	host, _ := os.Hostname() // without one, only machines with equal paths look alike
	return id.hash(host)
}

type Options struct {
	Identity
	StateDir string
	Name     string
	Naming   string // the nameEncoding
	Rules    string // see Reader.Rules
}

var ErrNoState = errors.New("this job has not run yet")

// Open takes the job's lock and opens its state, which it creates or migrates as needed.
func Open(opts Options) (*DB, error) { return openFor(opts.Dir(opts.StateDir), opts) }

func openFor(dir string, opts Options) (*DB, error) {
	db, err := lockAndOpen(dir)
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
	if _, err := os.Stat(filepath.Join(dir, fileName)); errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoState
	}
	return lockAndOpen(dir)
}

func lockAndOpen(dir string) (*DB, error) {
	db := &DB{Reader: &Reader{dir: dir}, lock: flock.New(filepath.Join(dir, "lock"))}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, db.describe(err)
	}
	if locked, err := db.lock.TryLock(); err != nil {
		return nil, db.describe(err)
	} else if !locked {
		return nil, entry.WithCure(fmt.Errorf("another agent is running this job (its state is in %s)", dir), "see agent status, and wait for it or stop it")
	}
	if err := db.open(); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

func (db *DB) open() error {
	// SQLite would create the file readable by all; its WAL takes the file's mode.
	file, err := os.OpenFile(db.file(), os.O_CREATE|os.O_EXCL|os.O_RDWR, 0o600)
	if db.created = err == nil; db.created {
		file.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		return db.describe(err)
	}
	// Turning the WAL on would wait for the disk three times, for a file that holds nothing yet.
	if db.writer, err = connect(db.file(), url.Values{"_synchronous": {"OFF"}, "_cache_size": {"-12288"}}); err != nil {
		return db.describe(err)
	}
	if db.conn, err = db.writer.Conn(background); err != nil {
		return db.describe(err)
	}
	_, err = db.conn.ExecContext(background, `PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY;
		PRAGMA wal_autocheckpoint = 8192; PRAGMA journal_size_limit = 33554432`)
	if err != nil {
		return db.describe(err)
	}
	if err := db.connectReaders(url.Values{"_query_only": {"1"}}); err != nil {
		return err
	}
	return db.migrate()
}

func (db *DB) register(opts Options) error {
	return db.write(func(t *tx) {
		t.exec(`INSERT INTO job (name, source, destination, scope, writer, naming)
			SELECT ?, ?, ?, ?, ?, ? WHERE NOT EXISTS (SELECT 1 FROM job)`,
			opts.Name, opts.Source, opts.Destination, opts.Scope, opts.writer(), opts.Naming)
		if t.exec("UPDATE job SET naming = ?1 WHERE naming != ?1", opts.Naming) > 0 {
			t.doubtKeys()
		}
		t.exec("UPDATE job SET name = ?, rules = ?", opts.Name, opts.Rules)
		t.noteStrangers()
	})
}

func (db *DB) migrate() error {
	version, scripts, err := db.format()
	if err == nil && version > 0 {
		db.change, err = db.number("SELECT change FROM counts")
	}
	for ; err == nil && version < len(scripts); version++ {
		script, _ := migrations.ReadFile(scripts[version]) // it was just listed
		err = db.write(func(t *tx) { t.exec(fmt.Sprintf("%s; PRAGMA user_version = %d", script, version+1)) })
	}
	return err
}

// format returns the state's version, and the scripts of all versions.
func (r *Reader) format() (int, []string, error) {
	scripts, _ := fs.Glob(migrations, "schema/*.sql") // the pattern is valid
	version, err := r.number("PRAGMA user_version")
	if err == nil && int(version) > len(scripts) {
		err = entry.Refusal(fmt.Sprintf("the state in %s has format %d, and this agent knows only up to %d", r.dir, version, len(scripts)),
			"upgrade the agent")
	}
	return int(version), scripts, err
}

func (r *Reader) file() string { return filepath.Join(r.dir, fileName) }

// Dir is the folder that holds this job's state.
func (r *Reader) Dir() string { return r.dir }

func (r *Reader) connectReaders(settings url.Values) (err error) {
	if r.pool, err = connect(r.file(), settings); err != nil {
		return r.describe(err)
	}
	r.pool.SetMaxOpenConns(readers)
	r.pool.SetMaxIdleConns(readers)
	return nil
}

// OpenReader opens the state in a job's folder without its lock.
func OpenReader(dir string) (*Reader, error) {
	r := &Reader{dir: dir}
	if _, err := os.Stat(r.file()); errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoState
	}
	// Not mode=ro, which could not remove the WAL files that it creates.
	if err := r.connectReaders(url.Values{"mode": {"rw"}, "_query_only": {"1"}}); err != nil {
		return nil, err
	}
	version, scripts, err := r.format()
	if err == nil && version == 0 {
		err = ErrNoState
	} else if err == nil && version < len(scripts) {
		err = entry.Refusal("the state in "+dir+" is from an earlier release", "run agent sync once to upgrade it")
	}
	if err == nil {
		_, err = r.Job()
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// OpenCopy gives a throwaway copy of the job's state, or an empty state, for a dry run.
func OpenCopy(opts Options) (*DB, error) {
	temp, err := os.MkdirTemp("", "sync-agent-")
	if err != nil {
		return nil, fmt.Errorf("make a folder for the dry run: %w", err)
	}
	original := &Reader{dir: opts.Dir(opts.StateDir)}
	if _, err = os.Stat(original.file()); errors.Is(err, fs.ErrNotExist) {
		err = nil
	} else if err = original.connectReaders(url.Values{"mode": {"rw"}}); err == nil {
		_, err = original.pool.ExecContext(background, "VACUUM INTO ?", filepath.Join(temp, fileName))
		err = original.describe(err)
		original.Close()
	}
	var db *DB
	if err == nil {
		db, err = openFor(temp, opts)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(temp))
	}
	db.temp = temp
	return db, nil
}

// Discover lists the jobs' folders in a state directory.
func Discover(stateDir string) ([]string, error) {
	children, err := os.ReadDir(stateDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, (&Reader{dir: stateDir}).describe(err)
	}
	var dirs []string
	for _, child := range children {
		dir := filepath.Join(stateDir, child.Name())
		if _, err := os.Stat(filepath.Join(dir, fileName)); err == nil {
			dirs = append(dirs, dir)
		}
	}
	return dirs, nil
}

func (r *Reader) Close() error {
	if r.pool == nil {
		return nil
	}
	return r.pool.Close()
}

// Close removes a state that it made for a job which never got going, so that a
// mistyped bucket does not stay in agent status for ever.
func (db *DB) Close() error {
	if db.created && db.pool != nil && db.temp == "" {
		used, err := db.number("SELECT scanned + audited + executions + EXISTS (SELECT 1 FROM queue) + EXISTS (SELECT 1 FROM dirs) > 0 FROM job")
		if err == nil && used == 0 {
			db.temp = db.dir
		}
	}
	errs := []error{db.Reader.Close()}
	if db.conn != nil {
		errs = append(errs, db.conn.Close())
	}
	if db.writer != nil {
		errs = append(errs, db.writer.Close())
	}
	errs = append(errs, db.lock.Unlock())
	if db.temp != "" {
		errs = append(errs, os.RemoveAll(db.temp))
	}
	return errors.Join(errs...)
}
