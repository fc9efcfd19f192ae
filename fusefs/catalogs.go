package fusefs

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
)

// openCatalogs bounds the temporary files that catalogs hold.
const openCatalogs = 256

// catalogs opens the catalogs of a view when they are needed, and again when they have expired.
// Each is named by its base: the view's top, or a folder below it that has a catalog of its own.
type catalogs struct {
	opener    *catalog.Opener
	prefix    entry.Key
	staleness time.Duration
	lifetime  context.Context
	log       *slog.Logger

	opening  singleflight.Group
	byBase   *lru.Cache[entry.Key, *openCatalog]
	reported *lru.Cache[string, struct{}]
}

func newCatalogs(ctx context.Context, opts CatalogOptions) *catalogs {
	c := &catalogs{
		opener: catalog.NewOpener(opts.Whole), prefix: opts.Prefix, staleness: opts.Staleness, lifetime: ctx, log: opts.Log,
	}
	c.byBase, _ = lru.New[entry.Key, *openCatalog](openCatalogs) // the size is positive
	c.reported, _ = lru.New[string, struct{}](openCatalogs)
	return c
}

// openCatalog is the logs at and above one base, as they were at one moment. There may be none.
type openCatalog struct {
	base    entry.Key
	expires time.Time
	// sound loses the logs that turn out to be damaged.
	sound atomic.Pointer[catalog.Catalog]
}

func (o *openCatalog) isEmpty() bool { return len(o.sound.Load().Logs()) == 0 }

func (o *openCatalog) estimateKeys(dir entry.Path) int {
	return o.sound.Load().EstimateKeys(entry.Key(dir[len(o.base):]))
}

func (c *catalogs) get(ctx context.Context, base entry.Key) (*openCatalog, error) {
	if open, found := c.byBase.Get(base); found && time.Now().Before(open.expires) {
		return open, nil
	}
	return await[*openCatalog](ctx, c.startOpening(base))
}

// startOpening joins the opening of that catalog if one is under way.
func (c *catalogs) startOpening(base entry.Key) <-chan singleflight.Result {
	return c.opening.DoChan(string(base), func() (any, error) {
		var previous *catalog.Catalog
		if open, found := c.byBase.Get(base); found {
			if time.Now().Before(open.expires) {
				return open, nil
			}
			previous = open.sound.Load()
		}
		latest, err := c.opener.Open(c.lifetime, c.prefix+base, previous)
		if err != nil {
			return nil, err
		}
		c.report(latest)
		open := &openCatalog{base: base, expires: time.Now().Add(c.staleness)}
		open.sound.Store(latest)
		c.byBase.Add(base, open)
		return open, nil
	})
}

// ask returns the entry that a query finds, or nil. A log that cannot be read is left out from then on.
func (c *catalogs) ask(open *openCatalog, query func(*catalog.Catalog) (*catalog.Entry, error)) (*catalog.Entry, error) {
	for {
		sound := open.sound.Load()
		found, err := query(sound)
		if err == nil {
			return found, nil
		}
		rest := sound.Without(err)
		if rest == nil {
			return nil, err
		}
		c.report(rest)
		open.sound.CompareAndSwap(sound, rest)
	}
}

func (c *catalogs) report(opened *catalog.Catalog) {
	for _, fault := range opened.Faults {
		c.logOnce(slog.LevelWarn, fault.Error()+"; its objects show as they would without a catalog")
	}
	if len(opened.Logs()) > 0 {
		return
	}
	for _, base := range opened.Forbidden {
		c.logOnce(slog.LevelInfo, "the credentials may not look for a catalog in "+entry.Printable(string(base+entry.CatalogFolder)))
	}
}

func (c *catalogs) logOnce(level slog.Level, message string) {
	if known, _ := c.reported.ContainsOrAdd(message, struct{}{}); !known {
		c.log.Log(c.lifetime, level, message)
	}
}
