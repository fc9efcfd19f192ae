package verify

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// difference is an error that says how the two sides were found to differ.
type difference string

func (d difference) Error() string { return string(d) }

const otherBytes difference = "its bytes differ"

var (
	errMissing  = errors.New("missing")
	errNoMarker = errors.New("the folder has no marker object, which would keep its mode and owner, or keep it when empty")
	errTooYoung = entry.Refusal("this version is not at the destination, as the job holds young files back", "wait, or sync once with -D ignoreModifiedTimeLessThanSeconds=0")
	errUnproven = entry.Refusal("its size is right, but the object has no checksum that could be reproduced", "run with --deep to read it")
)

// judge finds the cheapest proof that the pair is the same, or fails.
func (c *comparison) judge(ctx context.Context, p *pair) (Proof, error) {
	switch {
	case p.rival != "":
		return "", entry.WithCure(fmt.Errorf("its key is also that of %s", p.rival), "rename or exclude one of the two")
	case p.Kind == entry.ImpliedDir && !c.Destination.Traits().Hierarchical && (p.object == nil || !c.Deep):
		return "", nil
	case p.object != nil && p.Path.IsDir() && !c.Deep:
		return "", nil
	case c.Destination.Traits().Hierarchical: // a look at it costs no request
	case p.object == nil && !p.Path.IsDir():
		return "", errMissing
	case p.object != nil && p.ETag != "" && p.Size == p.object.Size && !c.Deep:
		if proof, err := c.byVersions(&p.Entry, p.object); proof != "" || err != nil {
			return proof, err
		}
	}
	content, err := c.Source.Open(ctx, p.Path, p.Size)
	if err != nil {
		return "", err
	}
	defer content.Close()
	p.Size = content.Size
	head, err := c.locate(ctx, p, content)
	switch {
	case err != nil:
		return "", err
	case p.Path.IsDir():
	case content.Size != p.object.Size:
		return "", difference(fmt.Sprintf("it has %d bytes, and %d at the destination", content.Size, p.object.Size))
	case c.Destination.Traits().Hierarchical && isLink(content, p.key) != (head.Meta.Attrs().Mode&entry.ModeType == entry.ModeLink):
		return "", difference("it is a link on one side only")
	case !c.Deep && c.Destination.Traits().Hierarchical && c.hasETag(ctx, head, content.ETag):
		return ByETag, nil
	case !c.Deep && !c.Destination.Traits().Hierarchical:
		return c.prove(ctx, content, p.object)
	default:
		err = c.compareBytes(ctx, content, p.object)
	}
	if err == nil && c.Deep {
		err = c.compareAttrs(content, head)
	}
	return ByBytes, err
}

// heldBack reports whether the job would not send the path yet.
func (c *comparison) heldBack(ctx context.Context, p *pair) bool {
	if c.MinAge == 0 {
		return false
	}
	content, err := c.Source.Open(ctx, p.Path, entry.UnknownSize)
	if err != nil {
		return false
	}
	defer content.Close()
	now := time.Now()
	return c.MinAge.Reached(&content.Entry, now).After(now)
}

func changedMeanwhile(err error) error {
	return entry.WithCure(fmt.Errorf("a side has changed since it was listed: %w", err), "run again when it is quiet")
}

// isLink takes the key in a directory, which has lost the suffix that marks an object as a link.
func isLink(content *store.Content, key entry.Key) bool {
	return content.Kind == entry.Link || strings.HasSuffix(string(content.Path), store.LinkSuffix) && !strings.HasSuffix(string(key), store.LinkSuffix) ||
		content.Meta != nil && content.Meta.Attrs().Mode&entry.ModeType == entry.ModeLink
}

// locate settles the pair's key and object. It asks a server only for a deep
// comparison, or where the listing cannot tell: some list no markers.
func (c *comparison) locate(ctx context.Context, p *pair, content *store.Content) (*store.Head, error) {
	key, err := c.Destination.Key(&content.Entry, content.Meta)
	if err != nil {
		return nil, err
	}
	if key != p.key {
		p.key, p.object = key, nil
		if err := c.strays.Add([2]string{string(key), tagKnown}); err != nil {
			return nil, err
		}
	}
	if p.object != nil && !c.Deep && !c.Destination.Traits().Hierarchical {
		return nil, nil
	}
	head, err := c.Destination.Head(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		return nil, errMissing
	} else if err != nil {
		return nil, err
	}
	p.object = &head.Object
	return head, nil
}
