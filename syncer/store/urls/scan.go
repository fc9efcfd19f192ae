package urls

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

const (
	batchSize = 1024
	// lookers examine local files side by side, as on cold disks a stat mostly waits.
	lookers = 8
)

// Scan makes no request: what is remote shows its version only once it is opened.
func (s *Source) Scan(ctx context.Context, scope entry.Scope, visitor entry.Visitor) error {
	current, err := s.load(ctx, true)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(lookers)
	var lines []line
	flush := func() {
		batch := lines
		lines = nil
		group.Go(func() error {
			items := make([]entry.Item, 0, len(batch))
			for i := range batch {
				item := s.examine(ctx, current, &batch[i])
				// What is wrong with a folder that no line names, its files will say.
				if (item.Verdict == entry.Eligible || batch[i].place != implied) && s.Span.Holds(s.Naming.Key(&item.Entry)) {
					items = append(items, item)
				}
			}
			return visitor.Visit(entry.Batch{Dir: scope.Dir, Extent: entry.Piece, Items: items})
		})
	}
	err = current.Each(func(key string, values []string) error {
		if entry.Path(key).Within(scope.Dir) {
			lines = append(lines, settle(entry.Path(key), values))
		}
		if len(lines) == batchSize {
			flush()
		}
		return context.Cause(ctx)
	})
	flush()
	// A line that cannot be read may have been that of any key.
	if err := cmp.Or(group.Wait(), err); err != nil || current.flawed {
		return err
	}
	return visitor.Complete(scope.Dir, true)
}

func (s *Source) examine(ctx context.Context, current *list, l *line) entry.Item {
	item := entry.Item{Entry: entry.Entry{Path: l.key, Size: entry.UnknownSize}}
	if l.key.IsDir() {
		item.Kind = entry.Dir
	}
	err := s.admit(l)
	if err == nil && current.origin.Local {
		var content *store.Content
		if content, err = s.open(ctx, current, l); errors.Is(err, entry.ErrNowDir) {
			content, err = s.open(ctx, current, l.asDir()) // as find prints it
		}
		if err == nil {
			item.Entry = content.Entry
			content.Close()
		}
	}
	if errors.Is(err, entry.ErrExcluded) {
		item.Verdict = entry.Excluded
	} else if err != nil {
		item.Verdict, item.Err = entry.Unreadable, err
	}
	return item
}
