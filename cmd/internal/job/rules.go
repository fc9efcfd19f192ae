package job

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/headers"
	"sync-agent/syncer/reconcile"
	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

// Rules are what decides which paths a job takes. Each run leaves them in the
// state, so that a job given only on the command line can be explained later.
type Rules struct {
	Filter     filter.Options
	Root       string // empty unless the source is a directory
	Links      localfs.LinkMode
	FollowInto []string
	MinAge     filter.MinAge
	Mirror     bool
	Overwrite  reconcile.Overwrite
	Headers    []headers.Rule `json:",omitempty"`

	given    string // the source's path, with its links
	patience time.Duration
}

func rulesOf(agent *configs.Config, config *configs.Job) (Rules, error) {
	policy := config.Engine().Policy
	rules := Rules{
		Filter: filter.Options{
			Excludes:     config.ExcludePatterns,
			Includes:     config.IncludePatterns,
			ExcludeRegex: config.ExcludeRegex,
			IncludeRegex: config.IncludeRegex,
			IgnoreEmpty:  config.IgnoreEmptyFiles,
			NameEncoding: config.NameEncoding,
		},
		Links:      config.Symlinks,
		FollowInto: config.FollowInto,
		MinAge:     policy.MinAge,
		Mirror:     policy.Mirror,
		Overwrite:  policy.Overwrite,
		Headers:    config.Headers,
	}
	if config.From.Kind != configs.List {
		rules.Filter.Base = strings.TrimSuffix(filepath.ToSlash(config.From.String()), "/") + "/"
	}
	if config.From.Kind != configs.Directory {
		return rules, nil
	}
	rules.given = config.From.Path
	rules.patience = localfs.PatienceFor(time.Duration(config.StallTimeout))
	rules.Root = localfs.RealPathSoon(rules.given, rules.patience)
	rules.Filter.Roots = slices.Compact([]string{config.From.Path, rules.Root})
	for _, own := range agent.OwnPaths() {
		if _, inside := localfs.Under(own, rules.Root); inside {
			return rules, entry.Refusal(fmt.Sprintf("the source lies in %s, which is the agent's own", own),
				"keep the state and any mount apart from the source")
		}
		if path, inside := localfs.Under(rules.Root, own); inside {
			rules.Filter.Own = append(rules.Filter.Own, path)
		}
	}
	return rules, nil
}

// build gives no tree unless the source is a directory.
func (r *Rules) build() (*filter.Filter, *localfs.Tree, error) {
	f, err := filter.New(r.Filter)
	if err != nil || r.Root == "" {
		return f, nil, err
	}
	tree := localfs.New(localfs.Options{
		Root: r.Root, Given: r.given, Patience: r.patience, Filter: f, Links: r.Links, FollowInto: r.FollowInto,
	})
	f.IsOwnFolder = tree.IsOwnFolder
	return f, tree, nil
}

func (r *Rules) String() string {
	text, _ := json.Marshal(r) // plain values always marshal
	return string(text)
}

// lastRules are those that the job last ran with.
func lastRules(reader *state.Reader) (*Rules, error) {
	text, err := reader.Rules()
	if err != nil {
		return nil, err
	}
	rules := new(Rules)
	return rules, json.Unmarshal([]byte(text), rules)
}
