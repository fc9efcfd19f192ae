// Package check tests each of a config's jobs without running it. It takes no
// lock and keeps no state, so it is safe beside a running agent.
package check

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/s3"
)

type Options struct {
	Console *report.Console
	Config  *configs.Config
	// DestinationOnly says that each job's one location is to be tested as a destination.
	DestinationOnly bool
}

func Run(ctx context.Context, options Options) report.Exit {
	code := report.Done
	for i := range options.Config.Jobs {
		config := &options.Config.Jobs[i]
		checklist := report.NewChecklist(options.Console, config.Name)
		examine(ctx, options, config, checklist)
		if ctx.Err() != nil {
			return report.Interrupted
		}
		code = report.Worst(code, checklist.Summarize())
	}
	return code
}

// examine goes on to the destination after a bad source, so that one run finds every problem.
func examine(ctx context.Context, options Options, config *configs.Job, checklist *report.Checklist) {
	fatal := func(name string, err error) {
		if err != nil && ctx.Err() == nil {
			checklist.Fatal(name, err)
		}
	}
	wire := job.Wire
	if options.DestinationOnly {
		wire = job.WireDestination
	}
	wiring, err := wire(ctx, options.Config, config, job.Options{})
	if err != nil {
		fatal("config", err)
		return
	}
	defer wiring.Close()
	checklist.Add(store.Finding{Name: "config", Grade: store.Good, Detail: "the settings are valid"})
	if !options.DestinationOnly {
		fatal("state", checkWritable(options.Config.StateDir, "state", "pass --state DIR, or set stateDir", checklist))
		fatal("source", checkSource(ctx, wiring, checklist))
	}
	if bucket, ok := wiring.Destination.(*s3.Bucket); ok {
		fatal("destination", examineBucket(ctx, wiring, bucket, checklist))
	} else if wiring.Config.To.Kind == configs.HDFS {
		fatal("destination", checkHDFS(ctx, wiring, checklist))
	} else {
		fatal("destination", checkWritable(wiring.Config.To.Path, "destination", "let the agent's user write there", checklist))
	}
}

// examineBucket leaves the catalog's folder alone unless it has seen that what it writes can be removed.
func examineBucket(ctx context.Context, wiring *job.Wiring, bucket *s3.Bucket, checklist *report.Checklist) error {
	var cleanedUp bool
	needs := s3.Needs{Deletes: wiring.Config.Deletes == configs.Mirror, LargestBody: wiring.Config.Engine().Transfer.LargestBody()}
	err := bucket.Examine(ctx, needs, func(finding store.Finding) {
		if finding.Name == s3.CleanUp {
			cleanedUp = finding.Grade == store.Good
		}
		checklist.Add(finding)
	})
	if err == nil && cleanedUp && wiring.Catalog() != nil {
		checklist.Add(bucket.ExamineCatalog(ctx))
	}
	if err == nil {
		checklist.Add(bucket.ExamineLifecycle(ctx, wiring.Config.Catalog))
		checklist.Add(examineHistory(ctx, wiring, bucket))
	}
	return err
}

func checkHDFS(ctx context.Context, wiring *job.Wiring, checklist *report.Checklist) error {
	if err := wiring.TryWritingToHDFS(ctx); err != nil {
		return err
	}
	checklist.Add(store.Finding{Name: "destination", Grade: store.Good, Detail: wiring.Config.To.String() + " can be written"})
	return nil
}

// checkWritable tries the nearest folder that exists, as a job would create the rest.
func checkWritable(dir, name, cure string, checklist *report.Checklist) error {
	for existing := dir; ; existing = filepath.Dir(existing) {
		file, err := os.CreateTemp(existing, entry.TempPrefix+"check-")
		if errors.Is(err, fs.ErrNotExist) && existing != filepath.Dir(existing) {
			continue
		}
		if err == nil {
			err = errors.Join(file.Close(), os.Remove(file.Name()))
		}
		if err != nil {
			return entry.WithCure(fmt.Errorf("write in %s: %w", dir, err), cure)
		}
		checklist.Add(store.Finding{Name: name, Grade: store.Good, Detail: dir + " can be written"})
		return nil
	}
}
