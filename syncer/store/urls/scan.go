package urls

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
)

const (
	batchSize = 1024
	// scanWorkers examine local files side by side, as on cold disks a stat mostly waits.
	scanWorkers = 8
)

// Scan makes no request: what is remote shows its version only once it is opened.
func (s *Source) Scan(ctx context.Context, scope entry.Scope, visitor entry.Visitor) error {
	current, err := s.loadForScan(ctx)
	if err != nil {
		return err
	}
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(scanWorkers)
	deliver := func(lines []line) {
		workers.Go(func() error {
			return visitor.Visit(entry.Batch{Dir: scope.Dir, Extent: entry.Piece, Items: s.itemsOf(ctx, current, lines)})
		})
	}
	var lines []line
	tableErr := current.table.Each(func(key string, values []string) error {
		if entry.Path(key).Within(scope.Dir) {
			lines = append(lines, merge(entry.Path(key), values))
		}
		if len(lines) == batchSize {
			deliver(lines)
			lines = nil
		}
		return context.Cause(ctx)
	})
	deliver(lines)
	if err := workers.Wait(); err != nil {
		return err
	}
	if tableErr != nil {
		return tableErr
	}
	if current.flawed {
		return nil // a line that cannot be read may have been that of any key, so none counts as gone
	}
	return visitor.Complete(scope.Dir, true)
}

func (s *Source) itemsOf(ctx context.Context, current *list, lines []line) []entry.Item {
	items := make([]entry.Item, 0, len(lines))
	for i := range lines {
		item := s.itemOf(ctx, current, &lines[i])
		if lines[i].isImplied() && item.Verdict != entry.Eligible {
			continue // the folder's files will say what is wrong with it
		}
		if s.opts.Span.Holds(s.opts.Naming.Key(&item.Entry)) {
			items = append(items, item)
		}
	}
	return items
}

func (s *Source) itemOf(ctx context.Context, current *list, l *line) entry.Item {
	item := entry.Item{Entry: entry.Entry{Path: l.key, Size: entry.UnknownSize}}
	if l.key.IsDir() {
		item.Kind = entry.Dir
	}
	err := s.admit(l)
	if err == nil && current.origin.Local {
		err = s.statLocal(ctx, current, l, &item.Entry)
	}
	switch {
	case errors.Is(err, entry.ErrExcluded):
		item.Verdict = entry.Excluded
	case err != nil:
		item.Verdict = entry.Unreadable
		item.Err = err
	}
	return item
}

// statLocal leaves the entry as it is if it fails.
func (s *Source) statLocal(ctx context.Context, current *list, l *line, into *entry.Entry) error {
	content, err := s.open(ctx, current, l)
	if errors.Is(err, entry.ErrNowDir) {
		content, err = s.open(ctx, current, l.asDir()) // find prints a directory without its final slash
	}
	if err != nil {
		return err
	}
	defer content.Close()
	*into = content.Entry
	return nil
}
