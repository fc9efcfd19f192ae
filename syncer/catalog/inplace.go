package catalog

import (
	"context"
	"slices"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/watcher/filter"
)

// Remit is what the jobs that stored a tree took for theirs. An exact restore touches nothing else.
type Remit struct {
	prefix entry.Path
	jobs   []jobRemit
}

type jobRemit struct {
	log    *Log
	filter *filter.Filter
	// ofMoment is false for the latest rules, which only narrow. A job that began later cannot tell which files were there before.
	ofMoment bool
}

const cureWithoutExact = "restore into a new directory, without --exact"

// Remit goes by the rules of the chosen moment and by the latest. It fails unless they are all known.
// It is called before a scan, which then keeps to the tree that these rules came with.
func (s *Source) Remit(ctx context.Context) (*Remit, error) {
	return withTree(ctx, s, func(t *tree) (*Remit, error) {
		remit := &Remit{prefix: entry.Path(s.Prefix)}
		for _, c := range slices.Compact([]*Catalog{t.catalog, t.latestCatalog()}) {
			if len(c.Faults) > 0 {
				return nil, entry.WithCure(c.Faults[0], cureWithoutExact)
			}
			if len(c.Pruned) > 0 {
				return nil, errMomentPruned // that job's files would all pass for later ones
			}
			for _, l := range c.logs {
				if err := remit.add(l, c == t.catalog); err != nil {
					return nil, err
				}
			}
		}
		if len(remit.jobs) == 0 {
			return nil, entry.Refusal("there is no catalog to say which files belong to the tree", cureWithoutExact)
		}
		s.pinned = true
		return remit, nil
	})
}

func (t *tree) latestCatalog() *Catalog {
	if t.latest != nil {
		return t.latest
	}
	return t.catalog
}

func (r *Remit) add(l *Log, ofMoment bool) (err error) {
	switch {
	case l.Header.Filters == nil:
		return nil // it has been withdrawn
	case l.Header.FollowsLinks:
		return entry.Refusal("the job has symlinks: follow, so its tree has files where the source has links", cureWithoutExact)
	}
	job := jobRemit{log: l, ofMoment: ofMoment}
	job.filter, err = FilterOf(l.Header.Filters)
	if err != nil {
		return entry.WithCure(&Fault{Folder: l.folder(), Cause: err}, cureWithoutExact)
	}
	r.jobs = append(r.jobs, job)
	return nil
}

// eachOver yields the jobs whose trees hold the path, with the path in each.
func (r *Remit) eachOver(path entry.Path) func(yield func(*jobRemit, entry.Path) bool) {
	return func(yield func(*jobRemit, entry.Path) bool) {
		for i := range r.jobs {
			own, inside := strings.CutPrefix(string(r.prefix+path), string(r.jobs[i].log.Base))
			if inside && !yield(&r.jobs[i], entry.Path(own)) {
				return
			}
		}
	}
}

// Excludes reports whether the patterns of any job leave the path out.
func (r *Remit) Excludes(path entry.Path) bool {
	for job, own := range r.eachOver(path) {
		if job.filter.Check(own) != "" {
			return true
		}
	}
	return false
}

// Covers reports whether some job of the moment would have stored a file like this, and none leaves it out.
// Mount is the top of its file system, or the root if that is the directory's own.
func (r *Remit) Covers(file *entry.Entry, mount entry.Path) (covered bool) {
	for job, own := range r.eachOver(file.Path) {
		header := &job.log.Header
		ownMount := entry.Path(strings.TrimPrefix(string(r.prefix+mount), string(job.log.Base)))
		unknownMount := mount != entry.Root && ownMount != entry.Root && own.Within(ownMount) && !slices.Contains(header.Mounts, ownMount)
		if job.filter.Check(own) != "" || job.filter.Empty(file) != "" || file.Kind == entry.Link && header.SkipsLinks || unknownMount {
			return false
		}
		covered = covered || job.ofMoment
	}
	return covered
}

// MayPredate reports whether a file that the tree lacks may have been there at the moment, and not have been stored yet.
func (r *Remit) MayPredate(file *entry.Entry) bool {
	for job := range r.eachOver(file.Path) {
		if job.ofMoment && job.log.Header.Partial && file.ChangeTime.Std().Before(job.log.Header.Written) {
			return true
		}
	}
	return false
}

// Keys are those under which a job may have stored the path, whatever its type.
func (r *Remit) Keys(path entry.Path) (keys []entry.Key) {
	for job := range r.eachOver(path) {
		if spelled := job.filter.Naming().Spell(path); path.IsDir() {
			keys = append(keys, entry.Key(spelled))
		} else {
			keys = append(keys, keysOfName(spelled)...)
		}
	}
	return slices.Compact(keys)
}

// LastVersion is the latest entry of the key, if the bucket has its bytes as a version, which no sync can replace.
func (s *Source) LastVersion(ctx context.Context, key entry.Key) (*entry.Record, error) {
	return withTree(ctx, s, func(t *tree) (*entry.Record, error) {
		all, err := t.latestCatalog().Find(ctx, key)
		e := all.Best("")
		// A copy of the catalog has the IDs of another bucket. A server that keeps no versions may ignore them, and answer all the same.
		if e == nil || e.VersionID == "" || !e.Log.Versioned {
			return nil, err
		}
		content, err := s.Objects.OpenVersion(ctx, e.Ref(), entry.UnknownSize)
		if err != nil && entry.ClassOf(err) != entry.ThisEndpoint {
			return nil, context.Cause(ctx) // a version that cannot be seen is not relied on
		}
		if err != nil {
			return nil, err
		}
		return &e.Record, content.Close()
	})
}
