package check

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// sampleSize keeps a check short whatever the size of the source.
const sampleSize = 20_000

var errEnough = errors.New("enough has been seen")

// sampler looks at the start of a listing for what would fail.
type sampler struct {
	wiring *job.Wiring

	mu              sync.Mutex
	seen, files     int64
	first           entry.Entry
	troubles        int
	troubled        entry.Path
	trouble         error
	changesSilently bool
}

// sample fails if the source cannot be used at all.
func sample(ctx context.Context, wiring *job.Wiring, sheet *report.Checklist) error {
	ctx = pace.Impatient(ctx)
	from := wiring.Config.From
	if err := wiring.CheckSource(ctx); err != nil {
		return err
	}
	s := &sampler{wiring: wiring}
	err := wiring.Source.Scan(ctx, entry.Scope{Dir: entry.Root}, s)
	if err != nil && !errors.Is(err, errEnough) {
		return err
	}
	found := report.Files(s.files)
	if err != nil {
		found = "the first " + found
	}
	if s.files > 0 {
		s.note(s.first.Path, s.readFirst(ctx))
	}
	finding := store.Finding{Name: "source", Grade: store.Good, Detail: fmt.Sprintf("%s: listed %s, and read one", from, found)}
	switch {
	case s.troubles > 0:
		finding.Grade, finding.Cure = store.Broken, entry.CureOf(s.trouble)
		finding.Detail = fmt.Sprintf("%s: listed %s; %d would fail, such as %s: %v", from, found, s.troubles, s.troubled, s.trouble)
	case s.files == 0:
		finding.Grade, finding.Cure = store.Risky, "check the path, the mount and the filters"
		finding.Detail = fmt.Sprintf("%s: no file to sync was found", from)
	case s.changesSilently:
		finding.Grade = store.Notable
		finding.Detail += "; its file system can change without events, which only rescans find (rescanInterval)"
	}
	sheet.Add(finding)
	return nil
}

func (s *sampler) readFirst(ctx context.Context) error {
	content, err := s.wiring.Source.Open(ctx, s.first.Path, s.first.Size)
	if err == nil {
		defer content.Close()
		err = content.ReadAt(ctx, make([]byte, min(max(content.Size, 0), 1)), 0)
	}
	if errors.Is(err, store.ErrArchived) && s.wiring.Config.Thaw {
		return nil
	}
	if errors.Is(err, entry.ErrAbsent) || errors.Is(err, entry.ErrChanged) || errors.Is(err, entry.ErrExcluded) {
		return nil // a source in use does that
	}
	return err
}

func (s *sampler) note(path entry.Path, err error) {
	if err == nil || errors.Is(err, store.ErrNoObject) {
		return
	}
	if s.troubles++; s.troubles == 1 {
		s.troubled, s.trouble = path, err
	}
}

func (s *sampler) Enter(_ entry.Path, volume entry.Volume) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changesSilently = s.changesSilently || volume.Silent
	return nil
}

func (s *sampler) Visit(batch entry.Batch) error {
	var meta *store.Meta
	if s.wiring.Tree == nil {
		meta = &store.Meta{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range batch.Items {
		switch item := &batch.Items[i]; {
		case item.Verdict == entry.Unreadable:
			s.note(item.Path, item.Err)
		case item.Verdict == entry.Eligible && !item.Path.IsDir():
			if s.files++; s.files == 1 {
				s.first = item.Entry
			}
			_, err := s.wiring.Destination.Key(&item.Entry, meta)
			s.note(item.Path, err)
		}
	}
	if s.seen += int64(len(batch.Items)); s.seen >= sampleSize {
		return errEnough
	}
	return nil
}

func (*sampler) Complete(entry.Path, bool) error { return nil }
