package fusefs

import (
	"context"
	"fmt"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/store"
)

// openVersions bounds the files of the past whose objects are remembered. A small one has its bytes too, so they take up to 16 MB.
const openVersions = 128

// HistoryOptions describe a bucket that may have catalogs, and versions.
type HistoryOptions struct {
	// Present lends its listings and its latest catalogs to all moments.
	Present *CatalogIndex
	Catalog CatalogOptions
	// Versions opens what a catalog names, and Objects reads what none does.
	Versions catalog.Objects
	Objects  Objects
}

// History is what the past trees of one view share. It makes no request until one of them is used.
type History struct {
	present  *CatalogIndex
	timeline *catalog.Timeline
	periods  *periods
	versions catalog.Objects
	objects  Objects

	listings *listingCache
	opened   *lru.Cache[openVersion, *store.Content]
}

// NewHistory makes requests until ctx ends, also for callers who have left.
func NewHistory(ctx context.Context, opts HistoryOptions) *History {
	opened, _ := lru.New[openVersion, *store.Content](openVersions) // the size is positive
	return &History{
		present:  opts.Present,
		timeline: catalog.NewTimeline(opts.Catalog.Whole, opts.Catalog.Staleness),
		periods:  &periods{opts: opts.Catalog, lifetime: ctx},
		versions: opts.Versions,
		objects:  opts.Objects,
		listings: newListingCache(),
		opened:   opened,
	}
}

// At returns the tree of a time, which stays the same for as long as it is used, and the moment that it is of.
func (h *History) At(ctx context.Context, at time.Time) (tree Index, moment time.Time, err error) {
	past := pastIndex{history: h, at: at}
	past.pinned, err = past.catalogAt(ctx, "")
	if err != nil {
		return nil, moment, err
	}
	logs := past.pinned.Logs()
	if len(logs) == 0 {
		return nil, moment, past.pinned.NoSuchMoment(at)
	}
	moment = logs[0].Header.Written
	top, err := past.List(ctx, entry.Root)
	if err != nil {
		return nil, moment, err
	}
	children, err := top.From(entry.Root, 1)
	if err != nil {
		return nil, moment, err
	}
	own, err := past.folderInCatalog(ctx, entry.Root)
	if err == nil && !own && len(children) == 0 {
		err = entry.Refusal("the tree had no such folder at "+catalog.FormatMoment(moment), "choose another moment, or mount the folder above")
	}
	for _, l := range logs {
		if count := l.Header.UnstoredCount; count > 0 {
			h.present.catalogs.log.Warn(fmt.Sprintf("the changes to %d paths had not been stored by that moment; agent restore --at names them", count))
		}
	}
	return past, moment, err
}

// exists reports whether the view's top has a catalog, even one that cannot be read just now.
func (h *History) exists(ctx context.Context) (bool, error) {
	latest, err := h.present.catalogs.get(ctx, "")
	if err != nil {
		return false, err
	}
	return !latest.isEmpty() || len(latest.sound.Load().Faults) > 0, nil
}

func (h *History) expiry() time.Time { return h.present.objects.expiry() }
