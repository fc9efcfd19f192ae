package state

import (
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"sync-agent/state/entry"
)

// Reader answers questions about a job's state, also while an agent writes it.
type Reader struct {
	dir  string
	pool *sql.DB
}

// OpenReader opens the state in a job's folder without its lock. Only a state of an
// earlier format is locked, for as long as it takes to migrate it.
func OpenReader(dir string) (*Reader, error) {
	if !hasState(dir) {
		return nil, ErrNoState
	}
	r := &Reader{dir: dir}
	// Not mode=ro, which could not remove the WAL files that it creates.
	if err := r.connectReaders(url.Values{"mode": {"rw"}, "_query_only": {"1"}}); err != nil {
		return nil, err
	}
	if err := r.makeCurrent(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Reader) makeCurrent() error {
	format, err := r.format()
	switch {
	case err != nil:
		return err
	case format == 0:
		return ErrNoState
	case format < currentFormat:
		if err := upgrade(r.dir); err != nil {
			return err
		}
	}
	_, err = r.Job()
	return err
}

func upgrade(dir string) error {
	db, err := Reopen(dir)
	if errors.Is(err, errLocked) {
		return entry.Refusal("the state in "+dir+" is in use by an agent of an earlier release", "restart that agent, which upgrades it")
	}
	if err != nil {
		return err
	}
	return db.Close()
}

func (r *Reader) connectReaders(settings url.Values) (err error) {
	r.pool, err = connect(r.file(), settings)
	if err != nil {
		return r.describe(err)
	}
	r.pool.SetMaxOpenConns(readers)
	r.pool.SetMaxIdleConns(readers)
	return nil
}

// Dir is the folder that holds this job's state.
func (r *Reader) Dir() string { return r.dir }

func (r *Reader) file() string { return filepath.Join(r.dir, fileName) }

func (r *Reader) Close() error {
	if r.pool == nil {
		return nil
	}
	return r.pool.Close()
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

// ReadJob is Reader.Job for the state in a job's folder.
func ReadJob(dir string) (Job, error) {
	reader, err := OpenReader(dir)
	if err != nil {
		return Job{}, err
	}
	defer reader.Close()
	return reader.Job()
}
