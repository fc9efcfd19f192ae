package history

import (
	"context"
	"os"
	"strings"

	"sync-agent/cmd/internal/job"
	"sync-agent/configs"
	"sync-agent/state/entry"
)

// TargetAt takes a config whose one job has the location, as the user has written it, for its source.
func TargetAt(config *configs.Config, written string) (Target, error) {
	only := &config.Jobs[0]
	if only.From.Kind != configs.Bucket {
		return Target{}, entry.Refusal(written+" is not a bucket", "write REMOTE://BUCKET/PREFIX")
	}
	return Target{Config: only, Location: only.From, IsFolder: strings.HasSuffix(written, "/")}, nil
}

// TargetsIn has one for each job from a directory to a bucket whose source has the path. That may be empty.
func TargetsIn(ctx context.Context, config *configs.Config, written string) (targets []Target, err error) {
	known, err := job.Find(ctx, config)
	if err != nil {
		return nil, err
	}
	var sources []string
	for i := range config.Jobs {
		one := &config.Jobs[i]
		if !one.From.IsTree() || one.To.Kind != configs.Bucket {
			continue
		}
		source := known[i].Identity.Source
		sources = append(sources, source)
		path, inside := entry.Root, true
		if written != "" {
			path, inside = job.PathIn(source, written, known)
		}
		if !inside {
			continue
		}
		target := Target{Config: one, Job: one.Name, Location: one.To}
		if path != entry.Root {
			target.Location.Prefix += string(path.Bare()) + "/"
			target.IsFolder = os.IsPathSeparator(written[len(written)-1])
		}
		targets = append(targets, target)
	}
	switch {
	case len(sources) == 0:
		return nil, entry.Refusal("no job goes from a directory to a bucket, and only those keep a history",
			"give REMOTE://BUCKET/PREFIX, or pass --config FILE")
	case len(targets) == 0:
		return nil, entry.Refusal(written+" is in no job's source", "give a path under "+strings.Join(sources, " or "))
	}
	return targets, nil
}
