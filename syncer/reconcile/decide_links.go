package reconcile

import (
	"time"

	"sync-agent/state/entry"
)

// The bytes of a file with several names are moved once. One name is written as any file is, while the
// others wait. That name is then their sibling: a server copies its object, and a directory links to it.

// decideSibling decides nothing once it is known whether the path has a sibling, or if it needs none.
func decideSibling(f *Facts, p *Policy, now time.Time) (step Step, decided bool) {
	if !needsSibling(f, p) {
		return Step{}, false
	}
	switch f.Links.Search {
	case NotSearched:
		return Step{Action: NeedSibling}, true
	case SiblingBusy:
		// The delay grows, so that thousands of names do not keep asking after a long upload.
		delay := min(max(f.Links.BusyFor/4, keyBusyDelay), longestSiblingDelay)
		return Step{Action: Wait, Reason: ReasonSiblingBusy, Until: now.Add(delay)}, true
	case Searched:
	}
	return Step{}, false
}

const longestSiblingDelay = 30 * time.Second

func needsSibling(f *Facts, p *Policy) bool {
	source := &f.Source.Entry
	if source.Links == 0 || source.Size == 0 && !f.Destination.Hierarchical {
		return false
	}
	record := f.Evidence.Record
	isRecorded := record != nil && record.Covers(source) && f.Evidence.Intent == nil
	return !isRecorded || p.Resend
}

// mayNeedRelinking reports whether a file in a directory may have the right bytes and the wrong other names.
func mayNeedRelinking(f *Facts) bool {
	return f.Destination.Hierarchical && (f.Links.Sibling != nil || mayHaveSplit(f))
}

// mayHaveSplit reports whether the path was one of a file's names, and may now be another file's.
func mayHaveSplit(f *Facts) bool {
	record := f.Evidence.Record
	return record != nil && record.Links > 0 && record.Inode != f.Source.Entry.Inode
}

// decideRelinking takes the step that a path's bytes and attributes call for. If that leaves
// a file as it is, it joins the file to its sibling, or parts it from names that it no longer has.
func decideRelinking(f *Facts, p *Policy, step Step) Step {
	head := f.Object.Head
	leavesFile := step.Action == Skip || step.Action == Adopt
	if !leavesFile || head == nil || !mayNeedRelinking(f) || p.reversalOf(f) != nil {
		return step
	}
	if _, kept := policyKeeps(f, p, modifiedOr(head, head.Modified), head.Size); kept {
		return step
	}
	sibling := f.Links.Sibling
	switch {
	case sibling != nil && !sibling.isFile(head):
		return write(f, p, ReasonHardLink, head.ETag, nil)
	case sibling != nil, head.Links == 0:
		return step
	}
	switch f.Links.HasSplit {
	case entry.Unknown:
		return Step{Action: NeedFormerNames}
	case entry.Yes:
		return write(f, p, ReasonSplit, head.ETag, nil)
	case entry.No:
	}
	return step
}
