package collision

import (
	"context"
	"errors"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
)

// listTree lists one folder of a tree that only its store can read.
func (s *source) listTree(ctx context.Context, dir entry.Path) names {
	ctx, cancel := context.WithTimeout(pace.Impatient(ctx), listTimeout)
	defer cancel()
	folder := &oneFolder{dir: dir}
	_ = s.wiring.Source.Scan(ctx, entry.Scope{Dir: dir}, folder) // what was read before an error still counts
	return folder.listed
}

// oneFolder takes the names of a scan's first batch, and ends the scan.
type oneFolder struct {
	dir    entry.Path
	listed names
}

var errListed = errors.New("the folder has been listed")

func (*oneFolder) Enter(entry.Path, entry.Volume) error { return nil }
func (*oneFolder) Complete(entry.Path, bool) error      { return nil }

func (f *oneFolder) Visit(batch entry.Batch) error {
	if batch.Extent == entry.Named {
		return errListed // it is missing, or cannot be read
	}
	f.listed = names{}
	for _, item := range batch.Items {
		if item.Occupies() && item.Path != f.dir {
			f.listed[item.Path[len(f.dir):]] = true
		}
	}
	return errListed
}
