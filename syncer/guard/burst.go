package guard

import (
	"time"

	"sync-agent/state"
)

const (
	// shortestPause is the least that parts a burst from the ordinary work before it.
	shortestPause = 30 * time.Second
	// busyStep is as many recent files as no handful of logs and databases makes in one step.
	busyStep = 10
)

// startOfBurst dates a mass overwrite from the day's rewrites, which come latest first. It errs
// towards the earlier: a moment that lacks a minute's work is better than one with a damaged file.
//
// The later half of the old files is taken to be part of the burst, and shows its pace. The burst
// reaches back from there to a pause, and takes in any file that was rewritten within that pause.
func startOfBurst(rewrites []state.Rewrites) time.Time {
	total := oldFilesOf(rewrites)
	var taken int64
	var began, ended time.Time
	for len(rewrites) > 0 && 2*taken <= total {
		step := rewrites[0]
		if taken == 0 {
			ended = step.Began
		}
		taken += step.Old
		began = step.Began
		rewrites = rewrites[1:]
	}
	meanGap := ended.Sub(began) / time.Duration(max(taken, 1))
	pause := max(shortestPause, 10*meanGap) + state.RewriteStep

	lastBusy := began
	for _, step := range rewrites {
		if lastBusy.Sub(step.Began) > pause {
			break
		}
		began = step.Began
		if step.Old > 0 || step.Recent >= busyStep {
			lastBusy = step.Began
		}
	}
	return began
}

func oldFilesOf(rewrites []state.Rewrites) (files int64) {
	for _, step := range rewrites {
		files += step.Old
	}
	return files
}
