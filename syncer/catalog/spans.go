package catalog

import (
	"cmp"
	"slices"

	"sync-agent/state/entry"
)

func overlap(a, b entry.Span) bool {
	endsBefore := func(first, second entry.Span) bool { return first.Through != "" && first.Through <= second.After }
	return !endsBefore(a, b) && !endsBefore(b, a)
}

// cover reports whether the spans together hold every key of the wanted one.
func cover(spans []entry.Span, wanted entry.Span) bool {
	reached := wanted.After
	for _, span := range slices.SortedFunc(slices.Values(spans), func(a, b entry.Span) int { return cmp.Compare(a.After, b.After) }) {
		if span.After > reached {
			return false
		}
		if span.Through == "" || wanted.Through != "" && span.Through >= wanted.Through {
			return true
		}
		reached = max(reached, span.Through)
	}
	return false
}
