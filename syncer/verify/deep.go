package verify

import (
	"context"
	"crypto/sha256"
	"encoding"
	"errors"
	"fmt"
	"hash"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// Hundreds of large files that were read side by side would have a disk seek all the time. So each
// counts for its size, up to largeFile, and those that are being read for no more than readAtOnce.
const (
	largeFile  = 64 << 20
	readAtOnce = 8 * largeFile
)

// reading is one file on its way to being proven by its bytes.
type reading struct {
	comparison *comparison
	pair       *pair
	content    *store.Content
	head       *store.Head // nil until a request has told of the object
	proof      state.Proof
	hash       resumableHash // nil unless evidence is wanted
}

// resumableHash is what crypto/sha256 documents its hash to be.
type resumableHash interface {
	hash.Hash
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// judgeDeeply is for a file of its object's size. Without a head it goes by the listing, for as long as that holds.
func (c *comparison) judgeDeeply(ctx context.Context, p *pair, content *store.Content, head *store.Head) error {
	// Until then a write could leave the stat as it is, and pass unseen by the last listing or a resumed run.
	if content.Entry.Unsure(time.Now()) {
		if err := pace.Sleep(ctx, time.Until(content.SureAt())); err != nil {
			return err
		}
	}
	err := c.newReading(p, content, head).prove(ctx)
	listingIsStale := head == nil && (errors.Is(err, store.ErrPrecondition) || errors.Is(err, store.ErrNotFound))
	if !listingIsStale {
		return err
	}
	head, err = c.look(ctx, p)
	if err != nil {
		return err
	}
	if err := c.compareShapes(p, content, head); err != nil {
		return err
	}
	return c.newReading(p, content, head).prove(ctx)
}

func (c *comparison) newReading(p *pair, content *store.Content, head *store.Head) *reading {
	r := &reading{comparison: c, pair: p, content: content, head: head}
	var inode uint64
	if head != nil {
		inode = head.Inode
	}
	r.proof = state.Proof{Path: content.Path, Stamp: stampOfPair(&content.Entry, p.object, inode), Compared: time.Now()}
	if c.opts.Evidence {
		r.hash = sha256.New().(resumableHash)
	}
	return r
}

func (r *reading) prove(ctx context.Context) error {
	journal := r.comparison.opts.Journal
	if earlier := journal.find(r.content.Path); mayBuildOn(earlier, &r.proof, r.content.Size, r.hash != nil) {
		if r.head == nil && listingVouches(earlier, r.pair.object) {
			r.resume(earlier)
			r.testify()
			return nil
		}
		if err := r.resumeIfSameObject(ctx, earlier); err != nil {
			return err
		}
	}
	if err := r.readRest(ctx); err != nil {
		return err
	}
	r.testify()
	err := r.compareAttrs(ctx)
	journal.add(r.proof)
	return err
}

func (r *reading) resumeIfSameObject(ctx context.Context, earlier *state.Proof) error {
	if r.head == nil {
		if err := r.lookAtObject(ctx); err != nil {
			return err
		}
	}
	if r.head.VersionID != earlier.VersionID || r.head.Meta.Sum() != earlier.MetaSum {
		return nil
	}
	continuesHash := r.hash != nil && earlier.Bytes < r.content.Size
	if !continuesHash || r.hash.UnmarshalBinary(earlier.Hash) == nil {
		r.resume(earlier)
	}
	return nil
}

func (r *reading) resume(earlier *state.Proof) {
	r.proof = *earlier
	r.pair.evidence.Resumed = true
	r.pair.progress.resumed(earlier.Bytes, earlier.Bytes == r.content.Size)
}

// lookAtObject fails with store.ErrPrecondition if the key has another object by now.
func (r *reading) lookAtObject(ctx context.Context) error {
	head, err := r.comparison.opts.Destination.Head(ctx, r.pair.key)
	if err != nil {
		return err
	}
	return r.accept(head)
}

func (r *reading) accept(head *store.Head) error {
	if object := r.pair.object; head.Size != object.Size || !entry.SameETag(head.ETag, object.ETag) {
		return store.ErrPrecondition
	}
	r.head = head
	return nil
}

func (r *reading) readRest(ctx context.Context) error {
	c := r.comparison
	if r.content.Size == 0 {
		r.updateProof()
		return nil
	}
	if left := r.content.Size - r.proof.Bytes; left > identity.ChunkSize {
		weight := min(left, largeFile)
		if err := c.largeFiles.Acquire(ctx, weight); err != nil {
			return err
		}
		defer c.largeFiles.Release(weight)
	}
	same, err := c.comparer.CompareBytes(ctx, identity.Reading{Content: r.content, Object: r.readObject, From: r.proof.Bytes, Equal: r})
	if err == nil && !same {
		return errBytesDiffer
	}
	return err
}

// readObject lets the first range tell of the object, which spares a request for that alone.
func (r *reading) readObject(ctx context.Context, p []byte, offset int64) (err error) {
	opts := &r.comparison.opts
	if offset == 0 && r.head == nil {
		var head *store.Head
		head, err = opts.ReadFirst(ctx, r.pair.object.Ref(), p)
		if err == nil {
			err = r.accept(head)
		}
	} else {
		err = opts.Destination.Read(ctx, r.pair.object.Ref(), p, offset)
	}
	if err != nil {
		return fmt.Errorf("read it at the destination: %w", err)
	}
	r.pair.progress.compared(int64(len(p)))
	return nil
}

// Write takes the next bytes that both sides have.
func (r *reading) Write(equal []byte) (int, error) {
	if r.hash != nil {
		r.hash.Write(equal)
	}
	r.proof.Bytes += int64(len(equal))
	r.updateProof()
	if r.proof.Bytes < r.content.Size {
		r.comparison.opts.Journal.add(r.proof)
	}
	return len(equal), nil
}

func (r *reading) updateProof() {
	r.proof.VersionID = r.head.VersionID
	r.proof.MetaSum = r.head.Meta.Sum()
	switch {
	case r.hash == nil:
		r.proof.Hash = nil // that of an earlier run would fall behind
	case r.proof.Bytes == r.content.Size:
		r.proof.Hash = r.hash.Sum(nil)
	default:
		r.proof.Hash, _ = r.hash.MarshalBinary() // that of SHA-256 never fails
	}
}

// testify is for a file whose every byte is proven.
func (r *reading) testify() {
	evidence := &r.pair.evidence
	evidence.Compared = r.proof.Compared
	evidence.SHA256 = r.proof.Hash
	r.pair.object.VersionID = r.proof.VersionID
}

func (r *reading) compareAttrs(ctx context.Context) error {
	c := r.comparison
	byCatalog, err := c.compareStoredAttrs(ctx, r.content, r.head)
	if err != nil && c.catalog != nil && r.head.Checksums == nil {
		// A catalog may know the object only by a checksum, which the reply to a range lacks.
		if err := r.lookAtObject(ctx); err != nil {
			return err
		}
		byCatalog, err = c.compareStoredAttrs(ctx, r.content, r.head)
	}
	r.proof.HasAttrs = err == nil && !byCatalog
	return err
}
