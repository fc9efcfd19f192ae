package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/reconcile"
	"sync-agent/syncer/standing"
)

// Known is a job that a command can ask about, whether or not it runs.
type Known struct {
	Identity state.Identity
	Name     string
	Dir      string // of its state, which may not exist yet
	Rules    *Rules // nil unless they come from a config
	Err      error  // why its state cannot be read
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
		known[i].Identity.Source = wiring.ShownSource()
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
		job, err := state.ReadJob(dir)
		picked := config.Picked == "" || job.Name == config.Picked
		if picked && !errors.Is(err, state.ErrNoState) {
			if origin, err := state.ReadOrigin(dir); err == nil {
				job.Source = cmp.Or(givenSourceOf(origin), job.Source)
			}
			known = append(known, Known{Identity: job.Identity, Name: job.Name, Dir: dir, Err: err})
		}
	}
	if len(known) == 0 {
		missing := "no job"
		if config.Picked != "" {
			missing = fmt.Sprintf("no job named %q", config.Picked)
		}
		return nil, entry.Refusal(missing+" has a state in "+config.StateDir,
			configs.OrAsRoot("pass the --state or --config that agent sync was given"))
	}
	slices.SortStableFunc(known, func(a, b Known) int { return strings.Compare(a.Name, b.Name) })
	return known, nil
}

// Explain uses the rules of the last run if asked to, or if there is no config.
func (k *Known) Explain(path entry.Path, asLastRun bool) (standing.Explanation, error) {
	reader, err := state.OpenReader(k.Dir)
	neverRan := errors.Is(err, state.ErrNoState) && k.Rules != nil
	if neverRan {
		return explain(k.Rules, nil, path)
	}
	if err != nil {
		return standing.Explanation{}, err
	}
	defer reader.Close()
	if k.Rules != nil && !asLastRun {
		return explain(k.Rules, reader, path)
	}
	rules, err := lastRules(reader)
	if err != nil {
		return standing.Explanation{}, err
	}
	if given := rules.givenSource(); given != "" {
		rules.Root = given // a link in it may have been flipped since the run began
	}
	return explain(rules, reader, path)
}

func explain(rules *Rules, reader *state.Reader, path entry.Path) (standing.Explanation, error) {
	pathFilter, tree, err := rules.build()
	if err != nil {
		return standing.Explanation{}, err
	}
	explainer := standing.Explainer{
		Policy: reconcile.Policy{MinAge: rules.MinAge, Mirror: rules.Mirror, Overwrite: rules.Overwrite},
		Filter: pathFilter,
		Tree:   tree,
		State:  reader,
	}
	return explainer.Explain(path, time.Now())
}
