package state

import (
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"sync-agent/state/entry"
)

// Proof says that the first bytes of a file, or all, were found equal to its object's.
type Proof struct {
	Path entry.Path
	// Stamp stands for the versions of both sides.
	Stamp    entry.Digest
	Compared time.Time // when that began
	Bytes    int64
	// Hash is the SHA-256 of a whole file, or else the state of that hash. It may be empty.
	Hash []byte
	// VersionID and MetaSum are the object's.
	VersionID string
	MetaSum   uint64
	// HasAttrs says that the object itself, without a catalog, had the file's attributes.
	HasAttrs bool
}

// Proofs is what a deep verification has proven so far. It has a folder of its own, since a
// verification runs beside the agent that holds the job's state, or where there is none.
type Proofs struct {
	table *Reader
	lock  *flock.Flock
	empty bool // when it was opened
}

const (
	proofsPrefix = "verify-"
	proofsFile   = "proofs.db"
)

var errProofsInUse = errors.New("another verification of this job is running")

// ProofsDir is the folder for a job's proofs. A command that verifies it together with other jobs has another.
func (id Identity) ProofsDir(stateDir, otherJobs string) string {
	return filepath.Join(stateDir, proofsPrefix+id.hash(otherJobs))
}

// proofsBeside is ProofsDir for the job with this folder, verified alone.
func proofsBeside(jobDir string) string {
	return filepath.Join(filepath.Dir(jobDir), proofsPrefix+filepath.Base(jobDir))
}

// OpenProofs begins anew if asked to, or if what is in the folder is damaged.
func OpenProofs(dir string, anew bool) (*Proofs, error) {
	p := &Proofs{table: &Reader{dir: dir}, lock: flock.New(filepath.Join(dir, "lock"))}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, p.table.describe(err)
	}
	locked, err := p.lock.TryLock()
	if err != nil {
		return nil, p.table.describe(err)
	}
	if !locked {
		return nil, errProofsInUse
	}
	if !anew {
		err = p.open()
	}
	if anew || errors.Is(err, errDamaged) {
		err = p.openAnew()
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Proofs) open() (err error) {
	// Syncing starts off, since turning the WAL on would wait for the disk three times.
	p.table.pool, err = connect(filepath.Join(p.table.dir, proofsFile), url.Values{"_synchronous": {"OFF"}})
	if err != nil {
		return p.table.describe(err)
	}
	p.table.pool.SetMaxOpenConns(1) // the settings belong to the connection
	_, err = p.table.pool.ExecContext(background, `
		PRAGMA locking_mode = EXCLUSIVE;
		PRAGMA journal_mode = WAL;
		CREATE TABLE IF NOT EXISTS proofs (
			path BLOB PRIMARY KEY, stamp BLOB, compared INTEGER, bytes INTEGER, hash BLOB,
			version_id TEXT, meta_sum INTEGER, has_attrs INTEGER
		) WITHOUT ROWID;
		PRAGMA synchronous = NORMAL`)
	if err != nil {
		return p.table.describe(err)
	}
	hasRows, err := p.table.exists("SELECT 1 FROM proofs")
	p.empty = !hasRows
	return err
}

func (p *Proofs) openAnew() error {
	p.table.Close()
	for _, name := range []string{proofsFile + "-wal", proofsFile} {
		if err := os.RemoveAll(filepath.Join(p.table.dir, name)); err != nil {
			return p.table.describe(err)
		}
	}
	return p.open()
}

func (p *Proofs) Close() error { return errors.Join(p.table.Close(), p.lock.Unlock()) }

// Resumes reports whether an earlier verification has left any proof.
func (p *Proofs) Resumes() bool { return !p.empty }

// Find returns nil if the path has no proof.
func (p *Proofs) Find(path entry.Path) (*Proof, error) {
	return first(p.table, scanProof, "SELECT * FROM proofs WHERE path = ?", []byte(path))
}

func scanProof(rows *sql.Rows) (proof Proof, err error) {
	var stamp []byte
	var compared, metaSum int64
	err = rows.Scan(&proof.Path, &stamp, &compared, &proof.Bytes, &proof.Hash, &proof.VersionID, &metaSum, &proof.HasAttrs)
	copy(proof.Stamp[:], stamp)
	proof.Compared = time.Unix(0, compared)
	proof.MetaSum = uint64(metaSum)
	return proof, err
}

// Save replaces any earlier proofs of the same paths.
func (p *Proofs) Save(proofs []Proof) error { return p.table.describe(p.save(proofs)) }

func (p *Proofs) save(proofs []Proof) error {
	args := make([]any, 0, 8*len(proofs))
	for i := range proofs {
		proof := &proofs[i]
		args = append(args, []byte(proof.Path), proof.Stamp[:], proof.Compared.UnixNano(), proof.Bytes, proof.Hash,
			proof.VersionID, int64(proof.MetaSum), proof.HasAttrs)
	}
	transaction, err := p.table.pool.BeginTx(background, nil)
	if err != nil {
		return err
	}
	for rows, args := range inBulk("(?, ?, ?, ?, ?, ?, ?, ?)", args) {
		if _, err := transaction.ExecContext(background, "INSERT OR REPLACE INTO proofs VALUES "+rows, args...); err != nil {
			_ = transaction.Rollback() // the first error is the cause
			return err
		}
	}
	return transaction.Commit()
}
