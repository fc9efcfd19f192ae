package job

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/dir"
	"sync-agent/syncer/store/s3"
	"sync-agent/syncer/store/urls"
	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

func (w *Wiring) wireList() error {
	endpoint := w.Pacing.addSource(w.Config.From.String())
	options := urls.Options{
		Syntax:   urls.Syntax{Strip: int(w.Config.ListStrip)},
		Path:     w.Config.From.Path,
		Pace:     endpoint,
		Span:     w.ends.span,
		Naming:   w.ends.naming,
		NewTable: func() (urls.Table, error) { return state.NewGroups() },
		Reach: func(ctx context.Context, origin urls.Origin) (store.Source, error) {
			if origin.Local {
				return w.listedTree(origin.Root)
			}
			return w.listedBucket(ctx, origin.Root, endpoint)
		},
	}
	if w.Config.ListBase != "" {
		base, err := w.Agent.LocateListed(w.Config, w.Config.ListBase)
		if err != nil {
			return err
		}
		options.Base = &urls.Origin{Root: base.String(), Local: base.Kind == configs.Directory}
		if err := w.filterFrom(base); err != nil {
			return err
		}
	}
	options.Filter = w.Filter
	source := urls.New(options)
	w.onClose(source.Close)
	w.Source = source
	w.Identity.Source = w.Config.From.String()
	return nil
}

// filterFrom makes the filters read as they would if the base were the source.
func (w *Wiring) filterFrom(base configs.Location) error {
	rules, err := w.rulesFrom(base)
	if err != nil {
		return err
	}
	w.Rules.Filter = rules.Filter
	w.Filter, _, err = w.Rules.build()
	return err
}

func (w *Wiring) rulesFrom(source configs.Location) (Rules, error) {
	config := *w.Config
	config.From = source
	return rulesOf(w.Agent, &config)
}

// listedTree leaves the job's patterns to the list, which holds them against the
// keys. Only the agent's own files, and excludes that may be absolute paths, go by
// where a file is.
func (w *Wiring) listedTree(root string) (store.Source, error) {
	if w.Config.Symlinks == localfs.FollowLinks && w.Config.ListBase == "" {
		return nil, entry.Refusal("symlinks: follow would let a listed link lead anywhere on this machine",
			"set listBase to the folder that links may lead into")
	}
	rules, err := w.rulesFrom(configs.Location{Kind: configs.Directory, Path: root})
	if err != nil {
		return nil, err
	}
	absolute := slices.DeleteFunc(slices.Clone(rules.Filter.Excludes), func(pattern filter.Pattern) bool {
		return !strings.HasPrefix(pattern.Text, "/") && !strings.HasPrefix(pattern.Text, "!")
	})
	rules.Filter = filter.Options{Roots: rules.Filter.Roots, Own: rules.Filter.Own, Excludes: absolute}
	_, tree, err := rules.build()
	return dir.Source{Tree: tree}, err
}

// listedBucket shares the list's endpoint, since it is opened only once the list has been read.
func (w *Wiring) listedBucket(ctx context.Context, root string, endpoint *pace.Endpoint) (store.Source, error) {
	location, err := w.Agent.LocateListed(w.Config, root)
	if err != nil {
		return nil, fmt.Errorf("the list names %s: %w", root, err)
	}
	bucket, err := openBucketAt(ctx, location, s3.Options{Pace: endpoint, ThawTerms: w.Config.ThawTerms()})
	if err != nil {
		return nil, err
	}
	source := &s3.Source{Bucket: bucket, Filter: &filter.Filter{}, Thaw: w.Config.Thaw, HeadOnly: w.options.DryRun}
	return listedObjects{source}, nil
}

// listedObjects does without the right to list the bucket, for lack of which a list may have been made.
type listedObjects struct{ *s3.Source }

func (l listedObjects) Check(ctx context.Context) error { return l.Bucket.Check(ctx) }
