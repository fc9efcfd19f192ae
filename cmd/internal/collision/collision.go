// Package collision refuses a config in which two jobs would write the same keys.
//
// Jobs may share a destination, or have one inside another's, as long as their sources or their filters keep them
// apart. Only such jobs' sources are looked at. What cannot be read now counts as empty: the job itself reports
// that, and a key that comes to be shared later is a conflict when it is written.
package collision

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"sync-agent/cmd/internal/job"
	"sync-agent/configs"
	"sync-agent/state/entry"
)

// writer is a job, and where it writes.
type writer struct {
	config *configs.Job
	picked bool // the command runs it
	place  place
	// source is nil until the job is found to overlap another, and if it cannot be wired.
	source *source
	server string
	opened bool
}

// Check includes the jobs that --job left out, where they collide with one that it picked.
func Check(ctx context.Context, config *configs.Config) error {
	if len(config.Jobs)+len(config.Unpicked) < 2 {
		return nil
	}
	writers := slices.Concat(writersOf(config.Jobs, true), writersOf(config.Unpicked, false))
	// In this order, a destination is directly followed by all that lie in it.
	slices.SortStableFunc(writers, func(a, b *writer) int {
		return cmp.Or(cmp.Compare(a.place.bucket, b.place.bucket), cmp.Compare(a.place.path, b.place.path))
	})
	defer func() {
		for _, w := range writers {
			w.close()
		}
	}()
	for i, outer := range writers {
		for _, inner := range writers[i+1:] {
			if !outer.place.contains(inner.place) {
				break
			}
			if !outer.picked && !inner.picked {
				continue
			}
			outer.open(ctx, config)
			inner.open(ctx, config)
			if err := checkPair(ctx, outer, inner); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

func writersOf(jobs []configs.Job, picked bool) []*writer {
	var writers []*writer
	for i := range jobs {
		if len(jobs[i].Destination) > 0 {
			writers = append(writers, &writer{config: &jobs[i], picked: picked, place: placeOf(jobs[i].To)})
		}
	}
	return writers
}

func (w *writer) open(ctx context.Context, config *configs.Config) {
	if w.opened {
		return
	}
	w.opened = true
	wiring, err := job.Wire(ctx, config, w.config, job.Options{})
	if err != nil {
		return // whatever runs the job says why
	}
	w.source = newSource(wiring)
	if to := w.config.To; to.Kind == configs.Bucket {
		w.server = serverOf(strings.TrimSuffix(wiring.Identity.Destination, "/"+to.Bucket+"/"+to.Prefix))
	}
}

func (w *writer) close() {
	if w.source != nil {
		w.source.wiring.Close()
	}
}

// checkPair takes two jobs of which the second writes to the first one's destination, or to a folder in it.
func checkPair(ctx context.Context, outer, inner *writer) error {
	if outer.source == nil || inner.source == nil || outer.server != inner.server {
		return nil
	}
	both := fmt.Sprintf("the jobs %q and %q", outer.config.Name, inner.config.Name)
	if outer.source.wiring.Identity == inner.source.wiring.Identity {
		// They are one job with one state, under two names. Its lock lets them take turns.
		if !outer.picked || !inner.picked {
			return nil
		}
		return entry.Refusal(both+" have the same source and the same destination", "remove one, or pick one with --job")
	}
	if id := outer.config.JobID; id != "" && id == inner.config.JobID {
		cause := fmt.Sprintf("%s have the same jobId %q, and both write under %s", both, id, inner.config.To)
		return entry.Refusal(cause, "give each its own jobId, or each will take the other's objects for its own")
	}
	folder := entry.Path(strings.TrimPrefix(inner.place.path, outer.place.path))
	file, shared := findSharedFile(ctx, outer.source, inner.source, folder)
	if !shared {
		return nil
	}
	if folder == entry.Root {
		name := topLevelName(file)
		cause := fmt.Sprintf("%s would write the same keys: both write to %s, and both sources have %q",
			both, outer.config.To, string(name))
		return entry.Refusal(cause, "give each job a destination of its own, or exclude that name from one of them")
	}
	cause := fmt.Sprintf("%s would write the same keys: %q writes to %s, where %q puts its folder %q",
		both, inner.config.Name, inner.config.To, outer.config.Name, string(folder))
	cure := fmt.Sprintf("give %q a destination outside the other's, or add %q to the excludes of %q",
		inner.config.Name, excludePattern(folder), outer.config.Name)
	return entry.Refusal(cause, cure)
}
