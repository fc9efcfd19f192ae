package scan

import (
	"context"
	"time"

	"sync-agent/state/entry"
)

// WatchAll sets the watches of all directories, and queues nothing. It runs ahead of a first scan,
// which queues every file and so is slow to reach the last directories. That scan reports any errors.
func (s *Scanner) WatchAll(ctx context.Context, since time.Time) {
	_ = s.Source.Scan(ctx, entry.Scope{Dir: entry.Root}, watchSetter{scanner: s, since: since})
}

type watchSetter struct {
	scanner *Scanner
	since   time.Time
}

func (w watchSetter) Enter(dir entry.Path, volume entry.Volume) error {
	return w.scanner.enter(dir, volume)
}

// Visit makes up for the events that came before the watch.
func (w watchSetter) Visit(batch entry.Batch) error {
	for i := range batch.Items {
		item := &batch.Items[i]
		isFile := item.Verdict == entry.Eligible && !item.Path.IsDir()
		if isFile && item.ChangeTime.Std().After(w.since) {
			w.scanner.Watcher.Hint(item.Path)
		}
	}
	return nil
}

func (watchSetter) Complete(entry.Path, bool) error { return nil }
