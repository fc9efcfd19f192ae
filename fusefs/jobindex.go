package fusefs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/standing"
)

// jobStaleness keeps the view within a second of a running agent.
const jobStaleness = 750 * time.Millisecond

// JobIndex reads a job's state, and makes no request. Beside the job's records it
// has the unrecorded objects that the last audit found at the destination.
type JobIndex struct{ State *state.Reader }

func nodeOfRecord(record *entry.Record) *Node {
	if record == nil {
		return nil
	}
	return &Node{Record: *record, Expires: time.Now().Add(jobStaleness)}
}

func (x JobIndex) Root() (*Node, error) {
	record, err := x.State.Lookup(entry.Root)
	return nodeOfRecord(cmp.Or(record, &entry.Record{})), err
}

func (x JobIndex) Find(_ context.Context, path entry.Path) (dir, file *Node, err error) {
	dir, err = x.find(path+"/", x.State.Folder)
	if err != nil {
		return nil, nil, err
	}
	if dir != nil && isAgentsOwn(dir.Record) {
		dir = nil
	}
	file, err = x.find(path, x.State.Lookup)
	return dir, file, err
}

// isAgentsOwn is true of the folders of what has been set aside. The one above them shows only if the source has it too.
func isAgentsOwn(folder entry.Record) bool {
	return entry.Key(folder.Path).Reserved() || folder.Path == entry.Path(entry.KeptFolder).Parent() && folder.Mode == 0
}

func (x JobIndex) find(path entry.Path, lookup func(entry.Path) (*entry.Record, error)) (*Node, error) {
	if record, err := lookup(path); record != nil || err != nil {
		return nodeOfRecord(record), err
	}
	unrecorded, err := x.State.UnrecordedIn(path.Parent(), path, 1)
	if len(unrecorded) == 0 || entry.Path(unrecorded[0].Key) != path {
		return nil, err
	}
	return new(nodeOf(&unrecorded[0], time.Now().Add(jobStaleness))), nil
}

func (x JobIndex) List(_ context.Context, dir entry.Path) (Folder, error) {
	return jobFolder{state: x.State, dir: dir}, nil
}

func (x JobIndex) ListIfCheap(ctx context.Context, dir entry.Path) (Folder, error) {
	return x.List(ctx, dir)
}

func (x JobIndex) Standing(node *Node) (Standing, string, error) {
	explanation, err := standing.Explainer{State: x.State}.Explain(node.Path, time.Now())
	switch explanation.Standing {
	case standing.Failed:
		return Failed, explanation.Cause, err
	case standing.Orphan, standing.Unknown:
		return Orphan, "", err
	case standing.Synced:
		if explanation.Record.DestETag == node.DestETag { // or else the node is of an earlier version
			return Synced, "", err
		}
	case standing.Waiting, standing.Excluded:
	}
	return Stale, "", err
}

// Invalidate leaves it to the job's next audit.
func (JobIndex) Invalidate(*Node) {}

type jobFolder struct {
	state *state.Reader
	dir   entry.Path
}

func (f jobFolder) From(path entry.Path, limit int) ([]Node, error) {
	expires := time.Now().Add(jobStaleness)
	path = max(path, justAfter(f.dir)) // past the directory's own record
	// Unrecorded objects first: one that is adopted meanwhile is then found twice, and not missed.
	unrecorded, err := f.state.UnrecordedIn(f.dir, path, limit)
	if err != nil {
		return nil, err
	}
	files, err := f.state.Children(f.dir, string(path[len(f.dir):]), limit)
	if err != nil {
		return nil, err
	}
	folders, err := f.state.Folders(f.dir, path, limit+1) // one may be left out
	if err != nil {
		return nil, err
	}
	folders = slices.DeleteFunc(folders, isAgentsOwn)
	nodes := make([]Node, 0, len(files)+len(folders)+len(unrecorded))
	for _, records := range [][]entry.Record{files, folders} {
		for i := range records {
			nodes = append(nodes, Node{Record: records[i], Expires: expires})
		}
	}
	for i := range unrecorded {
		nodes = append(nodes, nodeOf(&unrecorded[i], expires))
	}
	if len(nodes) > len(files) {
		slices.SortStableFunc(nodes, byPath)
		nodes = slices.CompactFunc(nodes, func(a, b Node) bool { return a.Path == b.Path })
	}
	return nodes[:min(len(nodes), limit)], nil
}
