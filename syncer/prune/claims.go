package prune

import (
	"encoding/json"
	"fmt"
	"time"
	"unique"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
	"sync-agent/watcher/filter"
)

// keptHead is a head of a kept moment.
type keptHead struct {
	*catalog.Segment
	isLatest bool
	// rules is nil unless excluded objects are to go.
	rules *filter.Filter
}

// use says that a segment is part of a kept head's log. Of two segments, the one at the lesser depth is the newer.
type use struct {
	head  *keptHead
	depth int
}

// witnesses turn what the segments say of a key into claims.
type witnesses struct {
	takes Takes
	// uses are by the segment's number.
	uses map[int][]use
	// untouched are the numbers of the segments of jobs above the prefix. None of their moments is thinned, so all that they name is needed.
	untouched map[int]bool
	rules     map[unique.Handle[string]]*filter.Filter
}

func newWitnesses(takes Takes) *witnesses {
	return &witnesses{takes: takes, uses: map[int][]use{}, untouched: map[int]bool{}, rules: map[unique.Handle[string]]*filter.Filter{}}
}

func (w *witnesses) keep(head *catalog.Segment, isLatest bool) error {
	if w.takes.Excluded && w.rules[head.Filters] == nil {
		rules, err := catalog.FilterOf(json.RawMessage(head.Filters.Value()))
		if err != nil {
			cause := fmt.Errorf("the job's rules in %s cannot be read: %w", entry.Printable(string(head.Key)), err)
			return entry.WithCure(cause, "upgrade the agent, or prune without --excluded")
		}
		w.rules[head.Filters] = rules
	}
	kept := &keptHead{Segment: head, isLatest: isLatest, rules: w.rules[head.Filters]}
	for depth, s := range append([]*catalog.Segment{head}, head.Chain...) {
		w.uses[s.Number] = append(w.uses[s.Number], use{head: kept, depth: depth})
	}
	return nil
}

// claimsOf takes mentions by segment, and then by place.
func (w *witnesses) claimsOf(mentions []state.Mention) []Claim {
	claims := make([]Claim, len(mentions))
	for i := range mentions {
		change := &mentions[i].Change
		claims[i] = Claim{
			ETag: change.DestETag, Size: change.Size, VersionID: change.VersionID, Segment: mentions[i].Segment,
			Own:    change.HasObject() && change.Owner == "",
			Needed: change.HasObject() && w.untouched[mentions[i].Segment],
		}
	}
	for head, i := range w.newestFor(mentions) {
		change := &mentions[i].Change
		if !change.HasObject() {
			continue
		}
		release := head.releases(change, w.takes)
		if release == nil {
			claims[i].Needed = true
		} else if head.isLatest {
			claims[i].Release = release
		}
	}
	return claims
}

// newestFor returns the place among the mentions of the one that each kept head goes by.
func (w *witnesses) newestFor(mentions []state.Mention) map[*keptHead]int {
	newest := map[*keptHead]int{}
	depths := map[*keptHead]int{}
	for i := range mentions {
		if i > 0 && mentions[i-1].Segment == mentions[i].Segment {
			continue // a segment has a key's newest entry first
		}
		for _, u := range w.uses[mentions[i].Segment] {
			if depth, met := depths[u.head]; !met || u.depth < depth {
				depths[u.head] = u.depth
				newest[u.head] = i
			}
		}
	}
	return newest
}

// releases returns nil if the head needs the entry's object.
func (h *keptHead) releases(change *entry.Change, takes Takes) *Release {
	release := &Release{AsOf: h.Written(), Gone: change.Gone}
	hasLeft := change.Fate == entry.Departed
	switch {
	case h.Archive:
		return nil
	case change.Path.IsDir():
		return nil // a folder's marker takes no room, and its mode may be all that protects what is left in it
	case hasLeft && (h.HasUnstored || h.leftInMassChange(change.Gone)):
		return nil // it may be the only copy of a file that was renamed, or that nobody meant to delete
	case hasLeft && takes.Deleted:
		release.Kind = Deleted
	case takes.Excluded && !change.Key.Reserved() && h.rules.Check(change.Path) != "":
		release.Kind = Excluded
	default:
		return nil
	}
	return release
}

func (h *keptHead) leftInMassChange(gone time.Time) bool {
	return !gone.Before(h.MassChange.Began) && !gone.After(h.MassChange.Ended)
}
