package fleet

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"sync-agent/cmd/internal/job"
	"sync-agent/configs"
	"sync-agent/state/entry"
)

// Each worker has its own config and mounts. Unless they agree, the shards would
// add up to something that nobody asked for, and still end without a failure.

// Digest stands for the settings that decide what is stored. Those of speed and reporting may differ.
func Digest(config *configs.Job) string {
	s := config.Settings
	s.TimingSettings = configs.TimingSettings{}
	s.ReportSettings = configs.ReportSettings{}
	s.Concurrency = 0
	s.Memory = 0
	s.ScanRate = 0
	s.StallTimeout = 0
	s.OutageTimeout = 0
	s.AcceptSource = false
	s.AcceptDestination = false
	s.Mount = ""
	s.AllowOther = false
	// The patterns count, and not the files that they came from.
	s.ExcludeFrom = nil
	s.Excludes = nil
	for _, pattern := range config.ExcludePatterns {
		s.Excludes = append(s.Excludes, pattern.Text)
	}
	return digestOf(s)
}

// endsOf covers the endpoints too.
func endsOf(wiring *job.Wiring) string {
	return digestOf([]string{wiring.Identity.Source, wiring.Identity.Destination})
}

func digestOf[T any](value T) string {
	text, _ := json.Marshal(value) // plain values always marshal
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

func (w *jobWorker) accept(order Order) error {
	if order.Settings != "" && order.Settings != Digest(w.config) {
		return entry.Refusal(fmt.Sprintf("%s has other settings for this job than the run has", w.id),
			"give the same config and flags to every worker and to this command, and restart the workers")
	}
	return nil
}

// checkSameView makes sure that this worker sees the source and the destination as the one that cut them did.
func (w *jobWorker) checkSameView(wiring *job.Wiring, t *task) error {
	if endsOf(wiring) != t.Ends {
		return entry.Refusal(
			fmt.Sprintf("%s reaches the source or the destination by another path or endpoint than the run does", w.id),
			"use the same ones on every worker")
	}
	for _, top := range t.Mounts {
		if wiring.Filter.Check(top) != "" {
			continue
		}
		volume, err := wiring.Tree.Volume(top)
		if err != nil || !volume.Mounted {
			cause := fmt.Sprintf("%s was a mount when the source was cut, and is not on %s", wiring.Tree.Abs(top), w.id)
			return entry.Refusal(cause, cureByRecut)
		}
	}
	return nil
}

const cureByRecut = "mount the source there, or if it has changed so, run with --recut"

// emptyShardError is for a shard in which nothing was found, though each had files when it was cut.
func (w *jobWorker) emptyShardError() error {
	return entry.Refusal(fmt.Sprintf("%s finds no files in a part of the source that had some", w.id), cureByRecut)
}
