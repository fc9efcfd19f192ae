package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer"
)

// Known is a job that a command can ask about, whether or not it runs.
type Known struct {
	state.Identity
	Name  string
	Dir   string // of its state, which may not exist yet
	Rules *Rules // nil unless they come from a config
	Err   error  // why its state cannot be read
}

// Find returns the config's jobs or, if it has none, all that have a state in its state directory.
func Find(ctx context.Context, config *configs.Config) ([]Known, error) {
	if len(config.Jobs) == 0 {
		return discover(config)
	}
	known := make([]Known, len(config.Jobs))
	for i := range config.Jobs {
		wiring, err := Wire(ctx, config, &config.Jobs[i], Options{})
		if err != nil {
			return nil, err
		}
		wiring.Close()
		known[i] = Known{Identity: wiring.Identity, Name: wiring.Config.Name, Dir: wiring.StateDir(), Rules: &wiring.Rules}
	}
	return known, nil
}

func discover(config *configs.Config) ([]Known, error) {
	dirs, err := state.Discover(config.StateDir)
	if err != nil {
		return nil, err
	}
	var known []Known
	for _, dir := range dirs {
		var job state.Job
		reader, err := state.OpenReader(dir)
		if err == nil {
			job, err = reader.Job()
			reader.Close()
		}
		if !errors.Is(err, state.ErrNoState) && (config.Picked == "" || job.Name == config.Picked) {
			known = append(known, Known{Identity: job.Identity, Name: job.Name, Dir: dir, Err: err})
		}
	}
	if len(known) == 0 {
		missing := "no job"
		if config.Picked != "" {
			missing = fmt.Sprintf("no job named %q", config.Picked)
		}
		return nil, entry.Refusal(missing+" has a state in "+config.StateDir, configs.OrAsRoot("pass the --state or --config that agent sync was given"))
	}
	slices.SortStableFunc(known, func(a, b Known) int { return strings.Compare(a.Name, b.Name) })
	return known, nil
}

// Explain uses the rules of the last run if asked to, or if there is no config.
func (k *Known) Explain(path entry.Path, asLastRun bool) (none syncer.Explanation, err error) {
	rules := k.Rules
	reader, err := state.OpenReader(k.Dir)
	if err == nil {
		defer reader.Close()
	} else if !errors.Is(err, state.ErrNoState) || rules == nil {
		return none, err
	}
	if reader != nil && (asLastRun || rules == nil) {
		if rules, err = lastRules(reader); err != nil {
			return none, err
		}
	}
	explainer := syncer.Explainer{MinAge: rules.MinAge, Mirror: rules.Mirror, Overwrite: rules.Overwrite, State: reader}
	if explainer.Filter, explainer.Tree, err = rules.build(); err != nil {
		return none, err
	}
	return explainer.Explain(path, time.Now())
}
