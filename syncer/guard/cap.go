package guard

import "sync-agent/state/entry"

// Cap is how many files a day may delete, or overwrite, without confirmation: a
// share of the destination's files, or a number of them.
type Cap struct {
	Percent float64
	Files   int64
}

func (c Cap) isPassed(inADay, allFiles int64) bool {
	limit := c.Files + int64(c.Percent/100*float64(allFiles))
	return inADay > max(limit, entry.AlwaysFew)
}
