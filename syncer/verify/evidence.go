package verify

import (
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"sync"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/dir"
)

// Evidence is what is known of a file and its object. Each field may be empty.
type Evidence struct {
	Compared time.Time
	// Resumed says that an earlier run has compared its bytes, or the first of them.
	Resumed bool
	ModTime time.Time
	SHA256  []byte
	// ETag and VersionID are those of the object, and SourceETag that of its original in a bucket.
	ETag, VersionID, SourceETag string
	// Restored is its name in a restore, if it is a regular file there.
	Restored entry.Path
}

// describe adds what only the open content tells.
func (c *comparison) describe(p *pair, content *store.Content) {
	p.version.ModTime = content.ModTime
	p.version.ETag = content.ETag
	p.evidence.Restored = RestoredName(content)
	if content.Remote() {
		if stated, ok := content.Meta.ModTime(); ok {
			p.version.ModTime = stated
		}
	}
}

// RestoredName is empty unless a restore makes a regular file of the content.
func RestoredName(content *store.Content) entry.Path {
	restored := content.Path
	if content.Remote() {
		restored = dir.OriginalPath(&content.Entry, content.Meta)
	}
	if restored.IsDir() || isLink(content, entry.Key(restored)) {
		return ""
	}
	return restored
}

// evidenceOf is for a pair that has been judged.
func (c *comparison) evidenceOf(p *pair) Evidence {
	evidence := p.evidence
	if p.version.ModTime != (entry.Time{}) {
		evidence.ModTime = p.version.ModTime.Std()
	}
	if c.opts.Source.Traits().ETagIsContent {
		evidence.SourceETag = p.version.ETag
	}
	if p.object != nil {
		c.describeObject(&evidence, p.object)
	}
	return evidence
}

// describeObject leaves out the ETag of a file in a directory, which means nothing to any other program.
func (c *comparison) describeObject(evidence *Evidence, object *entry.Object) {
	if c.traits.KeepsMetadata {
		evidence.ETag = object.ETag
		evidence.VersionID = object.VersionID
	}
}

// mayHaveVersions is true also if the credentials may not ask.
func mayHaveVersions(ctx context.Context, destination store.Destination) bool {
	keeps, err := destination.KeepsVersions(ctx)
	return keeps || err != nil
}

// learnVersion is for an object that has only been listed, since listings have no versions.
func (c *comparison) learnVersion(ctx context.Context, p *pair) error {
	head, err := c.opts.Destination.Head(ctx, p.key)
	switch {
	case errors.Is(err, store.ErrDenied):
		return nil // the right to list is enough for the proof
	case err != nil:
		return err
	case !entry.SameETag(head.ETag, p.object.ETag):
		return store.ErrPrecondition
	}
	p.object.VersionID = head.VersionID
	return nil
}

// hashingBytes takes the SHA-256 of a content as a comparison reads it from the start.
type hashingBytes struct {
	store.Bytes

	mu     sync.Mutex
	hash   hash.Hash
	hashed int64
}

// hashAlong has the content hashed from now on.
func hashAlong(content *store.Content) *hashingBytes {
	h := &hashingBytes{Bytes: content.Bytes, hash: sha256.New()}
	content.Bytes = h
	return h
}

func (h *hashingBytes) ReadAt(ctx context.Context, p []byte, offset int64) error {
	if err := h.Bytes.ReadAt(ctx, p, offset); err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if offset == h.hashed {
		h.hash.Write(p)
		h.hashed += int64(len(p))
	}
	return nil
}

// sum reads what the comparison has not, or not in order. It is nil where that would take a download.
func (h *hashingBytes) sum(ctx context.Context, content *store.Content) ([]byte, error) {
	if left := content.Size - h.hashed; left > 0 {
		if content.Remote() {
			return nil, nil
		}
		if err := hashing.Stream(ctx, content, h.hashed, left); err != nil {
			return nil, err
		}
	}
	return h.hash.Sum(nil), nil
}

// whyExcluded names the rule. A listing does not, since a sync has no use for it.
func (c *comparison) whyExcluded(ctx context.Context, item *entry.Item) error {
	if why := c.opts.Filter.Check(item.Path); why != "" {
		return errors.New(string(why))
	}
	if c.opts.Source.Traits().CheapToReread {
		content, err := c.opts.Source.Open(ctx, item.Path, entry.UnknownSize)
		if err != nil {
			return err // it is a special file, or a link that is skipped
		}
		content.Close()
	}
	if why := c.opts.Filter.Empty(&item.Entry); why != "" {
		return errors.New(string(why))
	}
	return entry.ErrExcluded
}
