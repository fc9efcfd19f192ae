package fusefs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/keytree"
	"sync-agent/syncer/store"
)

const (
	// cachedStatements bounds those that are kept, to about 30 MB.
	cachedStatements = 100_000
	// askers is how many objects of a directory are asked at once.
	askers = 64
)

// statement is what an object's metadata says of its file. It is zero unless another tool wrote that.
type statement struct {
	attrs   entry.Attrs
	modTime *entry.Time
	target  string // of a link
	// marks is the folder that the object stands for, if isMarker is set.
	marks    entry.Path
	isMarker bool
}

// statements asks objects for their attributes, which no listing gives. That takes a request
// for each, so until one turns out to have any, only a few of each directory are asked.
type statements struct {
	bucket   catalog.Bucket
	prefix   entry.Key
	lifetime context.Context

	// met is set once an object has stated anything.
	met    atomic.Bool
	asking singleflight.Group
	cache  *lru.Cache[question, statement]
}

// question is about one object, for as long as the listing that showed it is believed.
type question struct {
	key     entry.Path
	expires int64
}

func newStatements(ctx context.Context, opts CatalogOptions) *statements {
	cache, _ := lru.New[question, statement](cachedStatements) // the size is positive
	return &statements{bucket: opts.Whole, prefix: opts.Prefix, lifetime: ctx, cache: cache}
}

// of takes a node of the listing, or the listed directory itself. The listing may be nil for a directory.
func (s *statements) of(listed *Node, listing *snapshot) (statement, error) {
	asked := question{key: listed.Path, expires: listed.Expires.UnixNano()}
	if known, found := s.cache.Get(asked); found {
		return known, nil
	}
	return await[statement](s.lifetime, s.asking.DoChan(fmt.Sprint(asked.expires, " ", string(asked.key)), func() (any, error) {
		if known, found := s.cache.Get(asked); found {
			return known, nil
		}
		stated, err := s.ask(listed, listing)
		if err != nil && !isUnreadable(err) {
			return nil, err
		}
		s.cache.Add(asked, stated)
		return stated, nil
	}))
}

// isUnreadable is true of the errors after which an object shows as its listing has it. Whoever reads it meets them.
func isUnreadable(err error) bool {
	causes := []error{store.ErrNotFound, store.ErrDenied, store.ErrPrecondition, store.ErrArchived}
	return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

func (s *statements) ask(listed *Node, listing *snapshot) (stated statement, err error) {
	key := s.prefix + entry.Key(listed.Path)
	if key == "" || listed.holdsMarkerBytes() {
		return statement{}, nil
	}
	head, err := s.bucket.Head(s.lifetime, key)
	if err != nil {
		return statement{}, err
	}
	meta := head.Meta
	if !listed.Path.IsDir() {
		folder, err := exactly(listing, listed.Path+"/")
		if err != nil || !entry.SameETag(head.ETag, listed.DestETag) {
			return statement{}, err
		}
		stated.marks, stated.isMarker = keytree.MarkedFolder(new(listed.object()), &meta, folder != nil)
	}
	isFolder := listed.Path.IsDir() || stated.isMarker
	isBareLink := hasLinkSuffix(*listed) && meta.Attrs().Mode == 0
	if !meta.IsForeign() && !isBareLink || !isFolder && meta.Attrs().Mode&entry.ModeType == entry.ModeDir {
		return stated, nil
	}
	s.met.Store(true)
	if isFolder {
		meta = meta.OfFolder()
	}
	stated.attrs = meta.Attrs()
	if meta.XattrsLost() {
		stated.attrs.Mode &^= 0o077
	}
	if modTime, dated := meta.ModTime(); dated {
		stated.modTime = &modTime
	}
	if meta.MayBeLink() && (isBareLink || stated.attrs.Mode != 0) {
		stated.target, err = s.readTarget(entry.Ref{Key: key, ETag: listed.DestETag}, listed.Size)
	}
	return stated, err
}

func hasLinkSuffix(listed Node) bool { return strings.HasSuffix(string(listed.Path), entry.LinkSuffix) }

// readTarget is empty if the bytes can be no link's target.
func (s *statements) readTarget(link entry.Ref, size int64) (string, error) {
	if size > store.MaxLinkBytes {
		return "", nil
	}
	target := make([]byte, size)
	if err := s.bucket.Read(s.lifetime, link, target, 0); err != nil || slices.Contains(target, 0) {
		return "", err
	}
	return string(target), nil
}

// askAll asks side by side, and leaves the answers in the cache.
func (s *statements) askAll(nodes []Node, listing *snapshot) error {
	var group errgroup.Group
	group.SetLimit(askers)
	for i := range nodes {
		group.Go(func() error {
			_, err := s.of(&nodes[i], listing)
			return err
		})
	}
	return group.Wait()
}

// sample asks the directory's marker, a link and two of its files, or else its first folder.
func (s *statements) sample(dir entry.Path, listing *snapshot) error {
	if s.met.Load() || listing.sampled.Load() {
		return nil
	}
	page, err := listing.From(dir, pageSize)
	if err != nil {
		return err
	}
	samples := slices.DeleteFunc(slices.Clone(page), func(node Node) bool { return node.Path.IsDir() })
	switch {
	case len(samples) == 0:
		samples = slices.Clone(page[:min(len(page), 1)])
	case len(samples) > 2:
		samples = []Node{samples[0], samples[len(samples)-1]}
	}
	if at := slices.IndexFunc(page, hasLinkSuffix); at >= 0 {
		samples = append(samples, page[at])
	}
	if listing.marked {
		samples = append(samples, nodeOf(&entry.Object{Key: entry.Key(dir)}, listing.expires))
	}
	err = s.askAll(samples, listing)
	listing.sampled.Store(err == nil)
	return err
}

// applyTo keeps the node's path.
func (s statement) applyTo(node Node) Node {
	node.Attrs = s.attrs
	if s.modTime != nil {
		node.ModTime = *s.modTime
	}
	if s.target != "" {
		node.Kind = entry.Link
		node.Target = s.target
	}
	return node
}
