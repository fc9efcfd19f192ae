package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unique"

	"sync-agent/state"
	"sync-agent/state/entry"
)

// Ledger is everything that one job has written at one prefix: every segment of every writer, and the records of prunes.
type Ledger struct {
	Base      entry.Key
	Job       entry.JobID
	Segments  []*Segment // newest first, and never empty
	Thinnings Thinnings
}

// Segment is what a prune must know of one, as a head and as a part of others' chains.
type Segment struct {
	// Number is unique among all the ledgers that were read together.
	Number int
	Key    entry.Key // whole
	// Chain has the other segments of its log, newest first.
	Chain []*Segment

	Archive     bool
	HasUnstored bool
	Filters     unique.Handle[string]
	MassChange  state.MassChange

	name name
	// completes is nil unless the log has taken up the earlier ones in that span.
	completes *entry.Span
	// lacks is the name of a segment of its chain that is missing, or empty.
	lacks string
}

func (s *Segment) Written() time.Time { return s.name.written }

var errStranger = errors.New("it holds an object that this agent does not know")

// ReadLedgers reads every entry of every segment that bears on the prefix, and gives them to visit, from many goroutines.
// Unlike Open, it fails if any catalog may not be looked for, cannot be read, or has a gap.
func ReadLedgers(ctx context.Context, opts Options, visit func(base entry.Key, mentions []state.Mention) error) (ledgers []*Ledger, err error) {
	segments := 0
	for _, base := range opts.bases() {
		folders, err := listJobFolders(ctx, opts.Bucket, base)
		if err != nil {
			return nil, blame(ctx, base+entry.CatalogFolder, err)
		}
		for _, folder := range folders {
			l, err := listLedger(ctx, opts.Bucket, &folder, segments)
			if err != nil {
				return nil, blame(ctx, folder.key(), err)
			}
			if len(l.Segments) == 0 {
				continue // a server on a file system may keep an empty folder
			}
			if err := l.read(ctx, opts.Bucket, visit); err != nil {
				return nil, err
			}
			segments += len(l.Segments)
			ledgers = append(ledgers, l)
		}
	}
	return ledgers, nil
}

func listLedger(ctx context.Context, bucket Bucket, folder *jobFolder, firstNumber int) (l *Ledger, err error) {
	l = &Ledger{Base: folder.base, Job: folder.job}
	l.Thinnings, err = folder.readThinnings(ctx, bucket)
	if err != nil {
		return nil, err
	}
	var stranger entry.Key
	err = bucket.List(ctx, folder.key(), "", false, func(objects []entry.Object, _ []entry.Key) bool {
		for _, object := range objects {
			found, ok := parseName(string(object.Key[len(folder.key()):]))
			switch {
			case ok:
				l.Segments = append(l.Segments, &Segment{Number: firstNumber + len(l.Segments), Key: object.Key, name: found})
			case object.Key != folder.key():
				stranger = object.Key
			}
		}
		return true
	})
	if err == nil && stranger != "" {
		err = fmt.Errorf("%w: %s", errStranger, entry.Printable(string(stranger)))
	}
	slices.SortFunc(l.Segments, func(a, b *Segment) int { return b.Written().Compare(a.Written()) })
	return l, err
}

func (l *Ledger) read(ctx context.Context, bucket Bucket, visit func(entry.Key, []state.Mention) error) error {
	byName := map[string]*Segment{}
	for _, s := range l.Segments {
		byName[s.name.text] = s
	}
	err := inParallel(ctx, l.Segments, func(ctx context.Context, s *Segment) error {
		var visitErr error
		err := withSegment(ctx, bucket, s.Key, func(opened *segment) error {
			if opened.Header.Job != l.Job {
				return errDamaged
			}
			s.describe(&opened.Header, byName)
			return opened.eachBlock(ctx, s.Number, func(mentions []state.Mention) bool {
				visitErr = visit(l.Base, mentions)
				return visitErr == nil
			})
		})
		if err != nil {
			return l.blame(ctx, s, err)
		}
		return visitErr
	})
	if err != nil {
		return err
	}
	return l.checkGaps()
}

func (l *Ledger) blame(ctx context.Context, s *Segment, err error) error {
	return blame(ctx, l.Base+folderOf(l.Job), fmt.Errorf("segment %s: %w", s.name.text, err))
}

func (s *Segment) describe(header *Header, byName map[string]*Segment) {
	s.Archive = header.Archive
	s.HasUnstored = header.UnstoredCount > 0
	s.Filters = unique.Make(string(header.Filters))
	s.MassChange = header.MassChange
	if header.Complete {
		s.completes = new(header.Span)
	}
	for _, link := range slices.Backward(header.Chain) {
		if linked := byName[link.Name]; linked != nil {
			s.Chain = append(s.Chain, linked)
		} else {
			s.lacks = link.Name
		}
	}
}

// eachBlock goes on until visit returns false.
func (s *segment) eachBlock(ctx context.Context, number int, visit func([]state.Mention) bool) error {
	place := 0
	for i := range s.blocks {
		changes, err := s.block(ctx, i)
		if err != nil {
			return err
		}
		mentions := make([]state.Mention, len(changes))
		for n, packed := range changes {
			change, err := packed.Unpack()
			if err != nil {
				return err
			}
			mentions[n] = state.Mention{Change: change, Segment: number, Place: place}
			place++
		}
		if !visit(mentions) {
			break
		}
	}
	return nil
}

// withSegment is for one that is read only once.
func withSegment(ctx context.Context, bucket Bucket, key entry.Key, use func(*segment) error) error {
	o := &opener{opts: Options{Bucket: bucket}, catalog: &Catalog{spool: &spool{bucket: bucket}}}
	defer o.catalog.Close()
	s, _, err := o.openSegment(ctx, key)
	if err != nil {
		return err
	}
	return use(s)
}
