package localfs

import (
	"context"
	"errors"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/watcher/filter"
)

func TestACancelledScanReadsNoMoreNamesAndBlamesNoDirectory(t *testing.T) {
	rules, err := filter.New(filter.Options{})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var found keyLister
	s := scan{Tree: New(Options{Root: t.TempDir(), Filter: rules}), ctx: ctx, visitor: &found}
	d, err := s.openDir(entry.Root)
	if err != nil {
		t.Fatal(err)
	}
	if _, _, err := s.readRun(d, nil, longRun); !errors.Is(err, context.Canceled) {
		t.Errorf("reading names gives %v", err)
	}
	if err := s.list(d); !errors.Is(err, context.Canceled) || len(found.items) > 0 {
		t.Errorf("listing gives %v and reports %q", err, found.items)
	}
}
