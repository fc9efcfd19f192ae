package job

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/events"
)

// Retire has the catalog of the job with that state say that the job has ended.
func (w *Wiring) Retire(ctx context.Context, db *state.DB) error {
	job, err := db.Job()
	if err != nil {
		return err
	}
	if err := w.Destination.Check(ctx); err != nil {
		return err
	}
	return catalog.NewKeeper(catalog.Keeper{Settings: *w.ends.catalog, State: db, Destination: w.Destination}, job).Retire(ctx)
}

// hintAtOtherPrefix is for a job that has no state yet. Its prefix may be mistyped, and it would then send everything again.
func (w *Wiring) hintAtOtherPrefix() {
	bucket := w.ends.destinationBucket
	if bucket == nil || w.options.Shard != nil {
		return
	}
	if _, err := os.Stat(w.StateDir()); err == nil {
		return
	}
	top := strings.TrimSuffix(w.Identity.Destination, string(bucket.Prefix()))
	dirs, _ := state.Discover(w.Agent.StateDir) // opening the state will say what is wrong
	for _, dir := range dirs {
		other, err := state.ReadOrigin(dir)
		prefix, inSameBucket := strings.CutPrefix(other.Destination, top)
		hasSameSource := other.Source == w.Identity.Source || givenSourceOf(other) == w.ShownSource()
		if err != nil || !inSameBucket || !hasSameSource || other.Scope != "" || w.isAlsoConfigured(prefix) {
			continue
		}
		w.Note(events.Note{Kind: events.Warning, Text: fmt.Sprintf(
			"this is a new job, but its source has been synced to the prefix %q of the same bucket; none of that is used under %q. "+
				"Check the prefix; if the old job has ended, give its SOURCE and DEST to agent forget", prefix, bucket.Prefix())})
		return
	}
}

// isAlsoConfigured reports whether the config has the job's source go to that prefix too.
func (w *Wiring) isAlsoConfigured(prefix string) bool {
	return slices.ContainsFunc(slices.Concat(w.Agent.Jobs, w.Agent.Unpicked), func(job configs.Job) bool {
		return job.Source == w.Config.Source && job.To.Bucket == w.Config.To.Bucket && job.To.Prefix == prefix
	})
}
