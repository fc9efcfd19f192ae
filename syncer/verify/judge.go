package verify

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/store"
)

// difference is an error that says how the two sides were found to differ.
type difference string

func (d difference) Error() string { return string(d) }

var (
	errMissing     = errors.New("missing")
	errBytesDiffer = difference("its bytes differ")
	errNoMarker    = errors.New("the folder has no marker object, which would keep its mode and owner, or keep it when empty")
	errTooYoung    = entry.Refusal("this version is not at the destination, as the job holds young files back",
		"wait, or sync once with -D ignoreModifiedTimeLessThanSeconds=0")
	errUnproven = entry.Refusal("its size is right, but the object has no checksum that could be reproduced",
		"run with --deep to read it")
)

// judge finds the cheapest proof that the pair is the same, or fails. A folder has no bytes, and so no proof.
func (c *comparison) judge(ctx context.Context, p *pair) (identity.Proof, error) {
	if proof, settled, err := c.judgeByListings(p); settled {
		if err == nil && p.isFolder() && c.opts.Deep {
			err = c.compareUnmarkedFolder(ctx, p)
		}
		return proof, err
	}
	content, err := c.opts.Source.Open(ctx, p.version.Path, p.version.Size)
	if err != nil {
		return "", err
	}
	defer content.Close()
	p.version.Size = content.Size
	c.describe(p, content)
	head, err := c.locate(ctx, p, content)
	if err != nil {
		return "", err
	}
	if p.isFolder() {
		if c.opts.Deep {
			_, err = c.compareStoredAttrs(ctx, content, head)
		}
		return "", err
	}
	if err := c.compareShapes(p, content, head); err != nil {
		return "", err
	}
	if c.opts.Deep {
		return identity.ByBytes, c.judgeDeeply(ctx, p, content, head)
	}
	return c.judgeCheaply(ctx, p, content)
}

// judgeByListings settles what it can without opening anything.
func (c *comparison) judgeByListings(p *pair) (proof identity.Proof, settled bool, err error) {
	listed := p.object != nil
	switch {
	case p.sharedWith != "":
		return "", true, entry.WithCure(fmt.Errorf("its key is also that of %s", p.sharedWith), "rename or exclude one of the two")
	case p.isFolder():
		needsNoMarker := p.version.Kind == entry.ImpliedDir && !c.traits.Hierarchical
		return "", listed && !c.opts.Deep || !listed && needsNoMarker, nil
	case c.traits.CheapToReread:
		return "", false, nil
	case !listed:
		return "", true, errMissing
	case c.opts.Deep:
		return "", false, nil
	}
	match, err := c.comparer.CompareListed(&p.version, c.opts.Source.Traits(), p.object)
	return match.Proof, err != nil || match.Likeness == identity.Identical, err
}

// compareShapes finds the differences that take no reading.
func (c *comparison) compareShapes(p *pair, content *store.Content, head *store.Head) error {
	if content.Size != p.object.Size {
		return difference(fmt.Sprintf("it has %d bytes, and %d at the destination", content.Size, p.object.Size))
	}
	if c.traits.Hierarchical && isLink(content, p.key) != hasLinkMode(head.Meta) {
		return difference("it is a link on one side only")
	}
	return nil
}

func (c *comparison) judgeCheaply(ctx context.Context, p *pair, content *store.Content) (identity.Proof, error) {
	var hashed *hashingBytes
	if c.opts.Evidence {
		hashed = hashAlong(content)
	}
	match, err := c.comparer.Compare(ctx, identity.Pair{Content: content, Object: *p.object}, identity.ByChecksum)
	switch {
	case err != nil:
		return "", err
	case match.Likeness == identity.Different:
		return "", errBytesDiffer
	case match.Likeness != identity.Identical:
		return "", errUnproven
	}
	p.progress.compared(content.Size)
	if hashed != nil {
		p.evidence.SHA256, err = hashed.sum(ctx, content)
	}
	return match.Proof, err
}

// isHeldBack reports whether the job would not send the path yet.
func (c *comparison) isHeldBack(ctx context.Context, path entry.Path) bool {
	if c.opts.MinAge == 0 {
		return false
	}
	content, err := c.opts.Source.Open(ctx, path, entry.UnknownSize)
	if err != nil {
		return false
	}
	defer content.Close()
	now := time.Now()
	return c.opts.MinAge.Reached(&content.Entry, now).After(now)
}

func changedMeanwhile(err error) error {
	return entry.WithCure(fmt.Errorf("a side has changed since it was listed: %w", err), "run again when it is quiet")
}

// isLink takes the key in a directory, which has lost the suffix that marks an object as a link.
func isLink(content *store.Content, key entry.Key) bool {
	lostSuffix := strings.HasSuffix(string(content.Path), entry.LinkSuffix) && !strings.HasSuffix(string(key), entry.LinkSuffix)
	return content.Kind == entry.Link || lostSuffix || content.Remote() && hasLinkMode(*content.Meta)
}

func hasLinkMode(meta store.Meta) bool { return meta.Attrs().Mode&entry.ModeType == entry.ModeLink }

// locate settles the pair's key and object. The head is nil where the listing tells enough.
func (c *comparison) locate(ctx context.Context, p *pair, content *store.Content) (*store.Head, error) {
	key, err := c.opts.Destination.Key(&content.Entry, content.Meta)
	if err != nil {
		return nil, err
	}
	if folded := c.folding.Fold(key); folded != p.key {
		p.object = nil
		if err := c.unpaired.Add([2]string{string(folded), tagKnown}); err != nil {
			return nil, err
		}
	}
	p.key = key
	if c.needsLook(p.object, content) {
		return c.look(ctx, p)
	}
	p.object.Key = key
	return nil, nil
}

// needsLook is true of an object that was not listed, since some servers list no markers.
func (c *comparison) needsLook(listed *entry.Object, content *store.Content) bool {
	if listed == nil || c.traits.CheapToReread || c.traits.Hierarchical {
		return true
	}
	willBeRead := !content.Path.IsDir() && listed.Size > 0 && listed.Size == content.Size && listed.ETag != ""
	readTellsAll := willBeRead && c.opts.ReadFirst != nil
	return c.opts.Deep && !readTellsAll
}

// look puts what the key has now in place of what was listed.
func (c *comparison) look(ctx context.Context, p *pair) (*store.Head, error) {
	head, err := c.opts.Destination.Head(ctx, p.key)
	if errors.Is(err, store.ErrNotFound) {
		p.object = nil
		return nil, errMissing
	}
	if err != nil {
		return nil, err
	}
	p.object = new(head.Object)
	return head, nil
}
