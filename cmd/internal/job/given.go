package job

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/watcher/localfs"
)

// A source is the path as given. A job's identity has the folder to which that path led at
// the job's first run, and keeps it, with the state and the job's ID, when a link is flipped.

// ShownSource is the source as users know it.
func (w *Wiring) ShownSource() string {
	if w.Tree != nil {
		return w.Tree.Given
	}
	return w.Identity.Source
}

// identityAsGiven is that of the state that was last run with this path and destination, if there is one.
func (w *Wiring) identityAsGiven() state.Identity {
	identity := w.Identity
	if w.options.Shard != nil {
		return identity // all workers must agree, whatever states they have
	}
	if _, err := os.Stat(w.StateDir()); err == nil && w.Tree.Root == w.Tree.Given {
		return identity
	}
	dirs, _ := state.Discover(w.Agent.StateDir) // opening the state will say what is wrong
	var lastScan time.Time
	for _, dir := range dirs {
		job, err := state.ReadOrigin(dir)
		sameEnd := err == nil && job.Destination == identity.Destination && job.Scope == ""
		if sameEnd && !job.Scanned.Before(lastScan) && givenSourceOf(job) == w.Tree.Given {
			identity = job.Identity
			lastScan = job.Scanned
		}
	}
	return identity
}

// givenSourceOf is the path that the job's last run was given. It is empty unless the source is a directory.
func givenSourceOf(job state.Origin) string {
	var rules Rules
	_ = json.Unmarshal([]byte(job.Rules), &rules) // a state without rules names no path
	return rules.givenSource()
}

func (r *Rules) givenSource() string {
	if len(r.Filter.Roots) == 0 {
		return ""
	}
	return r.Filter.Roots[0]
}

// checkTop holds a folder to which the source's link has been flipped to what wire asked of the first.
func (w *Wiring) checkTop(top string) error {
	for _, own := range w.Agent.OwnPaths() {
		_, inOwn := localfs.Under(own, top)
		path, holdsOwn := localfs.Under(top, own)
		if inOwn || holdsOwn && !slices.Contains(w.Rules.Filter.Own, path) {
			return entry.Refusal(fmt.Sprintf("its link now leads to %s, which overlaps the agent's own %s", top, own),
				"point the link back, or restart the agent")
		}
	}
	moved := localfs.New(localfs.Options{Root: top, Filter: w.Filter})
	if directory := w.ends.directory; directory != nil && directory.Tree().Overlaps(moved) {
		return w.overlap()
	}
	return nil
}
