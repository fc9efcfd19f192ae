package verify

import (
	"crypto/sha256"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
)

const (
	// saveInterval is the work that a kill can lose.
	saveInterval = 500 * time.Millisecond
	// proofLifetime keeps a verification that was given up long ago from standing in for one of today.
	proofLifetime = 30 * 24 * time.Hour
)

// Journal lets a deep comparison go on where an interrupted one stopped. A nil Journal keeps nothing.
// Trouble with it costs only the resumption, and so is a warning.
type Journal struct {
	proofs *state.Proofs
	warn   func(error)
	failed atomic.Bool
	closed chan struct{}
	saver  sync.WaitGroup

	mu      sync.Mutex
	unsaved []state.Proof
}

// NewJournal takes the proofs over, and closes them with itself.
func NewJournal(proofs *state.Proofs, warn func(error)) *Journal {
	j := &Journal{proofs: proofs, warn: warn, closed: make(chan struct{})}
	j.saver.Go(j.keepSaving)
	return j
}

func (j *Journal) Close() {
	close(j.closed)
	j.saver.Wait()
	j.save()
	j.check(j.proofs.Close())
}

func (j *Journal) keepSaving() {
	ticks := time.Tick(saveInterval)
	for {
		select {
		case <-ticks:
			j.save()
		case <-j.closed:
			return
		}
	}
}

// save holds the lock throughout, so that proofs cannot pile up behind a slow disk.
func (j *Journal) save() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.unsaved) > 0 {
		j.check(j.proofs.Save(j.unsaved))
		j.unsaved = j.unsaved[:0]
	}
}

func (j *Journal) check(err error) {
	if err != nil && !j.failed.Swap(true) {
		j.warn(fmt.Errorf("going on without saving the progress: %w", err))
	}
}

func (j *Journal) add(proof state.Proof) {
	if j == nil || j.failed.Load() {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.unsaved = append(j.unsaved, proof)
}

// find returns nil unless an earlier run has left a proof for the path.
func (j *Journal) find(path entry.Path) *state.Proof {
	if j == nil || !j.proofs.Resumes() || j.failed.Load() {
		return nil
	}
	proof, err := j.proofs.Find(path)
	j.check(err)
	return proof
}

// mayBuildOn reports whether an earlier proof is of the same versions as one that begins now, and has what that needs.
func mayBuildOn(earlier, fresh *state.Proof, size int64, needsHash bool) bool {
	if earlier == nil || earlier.Stamp != fresh.Stamp || earlier.Bytes > size {
		return false
	}
	age := fresh.Compared.Sub(earlier.Compared)
	hasHash := len(earlier.Hash) >= sha256.Size
	return age >= 0 && age < proofLifetime && (hasHash || !needsHash)
}

// listingVouches reports whether a listing that shows the same object makes a look at it needless. A listing's
// times may be whole seconds, so an object that was new when it was compared can have been replaced unseen.
func listingVouches(earlier *state.Proof, object *entry.Object) bool {
	const margin = 2 * time.Second
	return earlier.Bytes == object.Size && earlier.HasAttrs && earlier.Compared.After(object.Modified.Add(margin))
}
