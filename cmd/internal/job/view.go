package job

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"sync-agent/configs"
	"sync-agent/fusefs"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store/s3"
	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

// viewPatience is the longest that someone who reads the view waits on a stall or an outage.
const viewPatience = 15 * time.Second

const DefaultStaleness = time.Minute

// View is where and for whom a view is served.
type View struct {
	Dir        string // absolute
	AllowOther bool
	// At, if set, is the time whose tree is shown.
	At time.Time
	// Staleness is how long listings and catalogs are believed, if not for DefaultStaleness.
	Staleness time.Duration
	Log       *slog.Logger
	// Mounted is called once the view can be used.
	Mounted func()
}

// ServeView serves the job's view until ctx ends or it is unmounted. It needs no
// lock, and makes no request before a file is read or the past is entered.
func (w *Wiring) ServeView(ctx context.Context, view View) error {
	if w.Config.To.Kind != configs.Bucket {
		return entry.Refusal("the job's destination is a directory, and needs no view", "look in "+w.Config.To.String())
	}
	allowed := allowanceOf(w.Agent, w.Config)
	options := view.options(w.Config, w.Config.To, allowed)
	if w.Tree != nil {
		if path, inside := localfs.Under(w.Tree.Root, options.Dir); inside && w.Filter.Check(path+"/") == "" {
			return entry.Refusal(view.Dir+" is in the job's source, so the view would be synced too",
				"mount it elsewhere, exclude that folder, or name it in the job's mount setting")
		}
	}
	if !view.At.IsZero() {
		return view.serveBucket(ctx, w.Config, w.Config.To, allowed)
	}
	reader, err := state.OpenReader(w.StateDir())
	if errors.Is(err, state.ErrNoState) {
		return entry.WithCure(err, "run agent sync first, pass the --state that it was given, or mount the bucket by its location")
	}
	if err != nil {
		return err
	}
	defer reader.Close()
	last, err := lastRules(reader)
	if err != nil {
		return err
	}
	options.HiddenParents = last.Links == localfs.FollowLinks || w.Rules.Links == localfs.FollowLinks
	bucket, err := openForView(ctx, w.Config, w.Config.To)
	if err != nil {
		return err
	}
	defer bucket.Close()
	_, history := view.indexesOf(ctx, bucket)
	options.Index = history.AddTo(fusefs.JobIndex{State: reader})
	options.Objects = bucket
	return fusefs.Serve(ctx, options, view.Mounted)
}

// ServeBucket is ServeView for the bucket that config has as its source, with no state.
func ServeBucket(ctx context.Context, config *configs.Job, view View) error {
	if config.From.Kind != configs.Bucket {
		return entry.Refusal(config.From.String()+" is not a bucket",
			"write REMOTE://BUCKET/PREFIX, or mount a job's view with --config FILE")
	}
	allowed := allowanceAlone(config)
	if allowed.warning != "" {
		view.Log.Warn(allowed.warning)
	}
	return view.serveBucket(ctx, config, config.From, allowed)
}

func (v View) serveBucket(ctx context.Context, config *configs.Job, location configs.Location, allowed allowance) error {
	bucket, err := openForView(ctx, config, location)
	if err != nil {
		return err
	}
	defer bucket.Close()
	if err := bucket.Check(ctx); err != nil {
		return err
	}
	options := v.options(config, location, allowed)
	options.Objects = bucket
	options.Index, err = v.treeOf(ctx, bucket)
	if err != nil {
		return err
	}
	return fusefs.Serve(ctx, options, v.Mounted)
}

func (v View) treeOf(ctx context.Context, bucket *s3.Bucket) (fusefs.Index, error) {
	// What has been set aside lacks the folders that kept it private, so its modes must not apply.
	if bucket.Prefix().Reserved() {
		if !v.At.IsZero() {
			return nil, entry.Refusal("the agent's own folders are part of no moment", "leave --at out, or mount the job's prefix")
		}
		return fusefs.NewBucketIndex(ctx, bucket, v.staleness()), nil
	}
	present, history := v.indexesOf(ctx, bucket)
	if v.At.IsZero() {
		return history.AddTo(present), nil
	}
	past, moment, err := history.At(ctx, v.At)
	if err != nil {
		return nil, err
	}
	v.Log.Info("showing the tree as it was at " + catalog.FormatMoment(moment))
	return history.AddTo(past), nil
}

// indexesOf makes no request.
func (v View) indexesOf(ctx context.Context, bucket *s3.Bucket) (*fusefs.CatalogIndex, *fusefs.History) {
	options := fusefs.CatalogOptions{
		Bucket: bucket, Whole: bucket.Whole(), Prefix: bucket.Prefix(), Staleness: v.staleness(), Log: v.Log,
	}
	present := fusefs.NewCatalogIndex(ctx, options)
	return present, fusefs.NewHistory(ctx, fusefs.HistoryOptions{
		Present: present, Catalog: options, Versions: &s3.Source{Bucket: bucket, Filter: &filter.Filter{}}, Objects: bucket,
	})
}

func (v View) staleness() time.Duration { return cmp.Or(v.Staleness, DefaultStaleness) }

func (v View) options(config *configs.Job, shown configs.Location, allowed allowance) fusefs.Options {
	return fusefs.Options{
		Dir:        localfs.RealPath(v.Dir),
		Name:       shown.String(),
		Prefix:     shown.Prefix,
		Memory:     allowed.budget,
		AllowOther: v.AllowOther || config.AllowOther,
		Log:        v.Log,
	}
}

// openForView gives the bucket an endpoint of its own, so that no pause, window or backlog holds up a read.
func openForView(ctx context.Context, config *configs.Job, location configs.Location) (*s3.Bucket, error) {
	atMost := func(setting configs.Duration) time.Duration {
		if setting == 0 {
			return viewPatience
		}
		return min(time.Duration(setting), viewPatience)
	}
	endpoint := pace.NewEndpoint(pace.Options{
		// The reader's memory bounds its requests, and it asks for no more than is being read.
		Concurrency:   cmp.Or(int(config.Concurrency), 192),
		MaxRequests:   allowanceAlone(config).requests,
		StallTimeout:  atMost(config.StallTimeout),
		OutageTimeout: atMost(config.OutageTimeout),
	})
	return openBucketAt(ctx, location, s3.Options{Pace: endpoint})
}
