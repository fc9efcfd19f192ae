// Package exact puts a directory back as a tree was, in place.
//
// It takes two runs of the engine, each with a state of its own that is thrown away. The first is a dry run, and
// fills a Plan. The second carries that out, and leaves alone what the first found right or never saw.
// What may be destroyed is decided in package reconcile.
package exact

import (
	"errors"
	"sync"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
)

// Action is what a path needs.
type Action string

const (
	Add     Action = "add"
	Replace Action = "replace"
	// Adjust is for a path that has the right bytes, and the wrong attributes or other names.
	Adjust Action = "adjust"
	Remove Action = "remove"
)

// Change is one way in which the directory differs from the tree.
type Change struct {
	Action Action     `json:"action"`
	Path   entry.Path `json:"path"`
	// SetAside says that the bucket has no lasting copy of the file that is there now.
	SetAside bool `json:"set_aside,omitempty"`
}

// Counts sum up changes. Folders count as files do.
type Counts struct {
	Add      int64 `json:"add"`
	Replace  int64 `json:"replace"`
	Adjust   int64 `json:"adjust"`
	Remove   int64 `json:"remove"`
	SetAside int64 `json:"set_aside"` // of Replace and Remove
}

// Plan is what the first run has found.
type Plan struct {
	// KeptFolder is where files are set aside, below the top of their file system.
	KeptFolder entry.Key

	observe func(Change)
	shown   *state.Inventory // the directory, as the first run began
	extras  *state.Inventory
	inTree  *state.Seen // the source's paths, and the folders above them
	right   *state.Seen // those of them that need nothing
	staying *state.Seen // what is shown and is no extra

	mu     sync.Mutex
	counts Counts
}

// NewPlan takes a function that hears of each change, in both runs, from many goroutines.
func NewPlan(observe func(Change)) (*Plan, error) {
	p := &Plan{observe: observe, KeptFolder: entry.KeptFolder + entry.Key(time.Now().UTC().Format("20060102T150405.000Z")) + "/"}
	var failures [5]error
	p.shown, failures[0] = state.NewInventory()
	p.extras, failures[1] = state.NewInventory()
	p.inTree, failures[2] = state.NewSeen()
	p.right, failures[3] = state.NewSeen()
	p.staying, failures[4] = state.NewSeen()
	return p, errors.Join(failures[:]...)
}

func (p *Plan) Close() {
	p.shown.Close()
	p.extras.Close()
	p.inTree.Close()
	p.right.Close()
	p.staying.Close()
}

// TakeCounts returns those of the run that has just ended.
func (p *Plan) TakeCounts() Counts {
	p.mu.Lock()
	defer p.mu.Unlock()
	counts := p.counts
	p.counts = Counts{}
	return counts
}

func (p *Plan) note(change Change) {
	p.observe(change)
	p.mu.Lock()
	defer p.mu.Unlock()
	switch change.Action {
	case Add:
		p.counts.Add++
	case Replace:
		p.counts.Replace++
	case Adjust:
		p.counts.Adjust++
	case Remove:
		p.counts.Remove++
	}
	if change.SetAside {
		p.counts.SetAside++
	}
}
