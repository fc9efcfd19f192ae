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
	failures        int
	firstFailed     entry.Path
	firstFailure    error
	changesSilently bool
}

// checkSource fails if the source cannot be used at all.
func checkSource(ctx context.Context, wiring *job.Wiring, checklist *report.Checklist) error {
	ctx = pace.Impatient(ctx)
	if err := wiring.CheckSource(ctx); err != nil {
		return err
	}
	s := &sampler{wiring: wiring}
	err := wiring.Source.Scan(ctx, entry.Scope{Dir: entry.Root}, s)
	if err != nil && !errors.Is(err, errEnough) {
		return err
	}
	if s.files > 0 {
		s.noteFailure(s.first.Path, s.readFirst(ctx))
	}
	checklist.Add(s.finding(errors.Is(err, errEnough)))
	return nil
}

func (s *sampler) finding(partial bool) store.Finding {
	from := s.wiring.Config.From
	listed := report.Files(s.files)
	if partial {
		listed = "the first " + listed
	}
	finding := store.Finding{Name: "source", Grade: store.Good, Detail: fmt.Sprintf("%s: listed %s, and read one", from, listed)}
	switch {
	case s.failures > 0:
		finding.Grade = store.Broken
		finding.Detail = fmt.Sprintf("%s: listed %s; %d would fail, such as %s: %v",
			from, listed, s.failures, s.firstFailed, s.firstFailure)
		finding.Cure = entry.CureOf(s.firstFailure)
	case s.files == 0:
		finding.Grade = store.Risky
		finding.Detail = fmt.Sprintf("%s: no file to sync was found", from)
		finding.Cure = "check the path, the mount and the filters"
	case s.changesSilently:
		finding.Grade = store.Notable
		finding.Detail += "; its file system can change without events, which only rescans find (rescanInterval)"
	}
	return finding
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
		return nil // normal for a source that is in use
	}
	return err
}

func (s *sampler) noteFailure(path entry.Path, err error) {
	if err == nil || errors.Is(err, store.ErrNoObject) {
		return
	}
	if s.failures == 0 {
		s.firstFailed = path
		s.firstFailure = err
	}
	s.failures++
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
		item := &batch.Items[i]
		switch {
		case item.Verdict == entry.Unreadable:
			s.noteFailure(item.Path, item.Err)
		case item.Verdict == entry.Eligible && !item.Path.IsDir():
			if s.files == 0 {
				s.first = item.Entry
			}
			s.files++
			_, err := s.wiring.Destination.Key(&item.Entry, meta)
			s.noteFailure(item.Path, err)
		}
	}
	s.seen += int64(len(batch.Items))
	if s.seen >= sampleSize {
		return errEnough
	}
	return nil
}

func (*sampler) Complete(entry.Path, bool) error { return nil }
