package prune

import (
	"maps"
	"slices"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
)

// record is a job's thinning that is yet to be stored.
type record struct {
	ledger   *catalog.Ledger
	thinning catalog.Thinning
}

// thin keeps each job's chosen moments in all the jobs, since a restore of the prefix merges them.
func (p *Plan) thin() error {
	p.Kept = p.choose().moments()
	for _, l := range p.ledgers {
		if !p.thins(l) {
			for _, s := range l.Segments {
				p.witnesses.untouched[s.Number] = true
			}
			continue
		}
		if err := p.thinLedger(l); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) choose() selection {
	chosen := selection{}
	if p.shown != nil {
		for _, moment := range p.shown.Kept {
			chosen[moment.Time.UnixNano()] = slices.Clone(moment.Reasons)
		}
	}
	for _, l := range p.ledgers {
		moments := l.Moments()
		p.Moments += len(moments)
		chosen.add(l.Segments[0].Written(), Latest)
		p.opts.Keep.choose(moments, chosen)
		for _, began := range massChangesOf(l) {
			if before := p.momentAt(began); !before.IsZero() {
				chosen.add(before, BeforeMassChange)
			}
		}
		if p.shown != nil {
			p.shown.keepLater(l, chosen)
		}
	}
	return chosen
}

// momentAt is the last of any job, or zero.
func (p *Plan) momentAt(at time.Time) (last time.Time) {
	for _, l := range p.ledgers {
		if moment := l.MomentAt(at); moment.After(last) {
			last = moment
		}
	}
	return last
}

// keepLater adds the moments of a newer reading of a job that this plan has not seen.
func (p *Plan) keepLater(now *catalog.Ledger, chosen selection) {
	seen := map[entry.Key]bool{}
	for _, l := range p.ledgers {
		for _, s := range l.Segments {
			seen[s.Key] = true
		}
	}
	for _, s := range now.Segments {
		if !seen[s.Key] {
			chosen.add(s.Written(), sinceShown)
		}
	}
}

// massChangesOf returns when each began that any head has ever told of, oldest first.
func massChangesOf(l *catalog.Ledger) (began []time.Time) {
	for _, t := range l.Thinnings {
		began = append(began, t.MassChanges...)
	}
	for _, s := range l.Segments {
		if !s.MassChange.Began.IsZero() {
			began = append(began, s.MassChange.Began)
		}
	}
	return inOrder(began)
}

func inOrder(times []time.Time) []time.Time {
	slices.SortFunc(times, time.Time.Compare)
	return slices.CompactFunc(times, time.Time.Equal)
}

func (p *Plan) thinLedger(l *catalog.Ledger) error {
	var kept []time.Time
	for _, moment := range p.Kept {
		if own := l.MomentAt(moment.Time); !own.IsZero() {
			kept = append(kept, own)
		}
	}
	kept = inOrder(kept)

	isLatest := map[*catalog.Segment]bool{} // of each kept head
	for i, moment := range kept {
		for _, head := range l.HeadsAt(moment) {
			isLatest[head] = i == len(kept)-1
		}
	}
	for head, latest := range isLatest {
		if err := p.witnesses.keep(head, latest); err != nil {
			return err
		}
	}

	for _, s := range l.Segments {
		p.spareSegments[s.Number] = s.Key
	}
	for _, head := range slices.AppendSeq(l.LastHeads(), maps.Keys(isLatest)) {
		delete(p.spareSegments, head.Number)
		for _, s := range head.Chain {
			delete(p.spareSegments, s.Number)
		}
	}
	p.planRecord(l, kept)
	return nil
}

// planRecord leaves the job with one record, or with none while there is nothing to tell.
func (p *Plan) planRecord(l *catalog.Ledger, kept []time.Time) {
	wanted := catalog.Thinning{
		Since: l.Segments[len(l.Segments)-1].Written(), Kept: kept, MassChanges: massChangesOf(l), Excluded: p.opts.Takes.Excluded,
	}
	if len(l.Thinnings) == 0 && len(kept) == len(l.Moments()) && !wanted.Excluded {
		return
	}
	for _, t := range l.Thinnings {
		wanted.Excluded = wanted.Excluded || t.Excluded
		if t.Since.Before(wanted.Since) {
			wanted.Since = t.Since
		}
	}
	stays := slices.IndexFunc(l.Thinnings, func(t catalog.StoredThinning) bool { return t.Equal(&wanted) })
	if stays < 0 {
		p.records = append(p.records, record{ledger: l, thinning: wanted})
	}
	for i, t := range l.Thinnings {
		if i != stays {
			p.spareRecords = append(p.spareRecords, t.Key)
		}
	}
}
