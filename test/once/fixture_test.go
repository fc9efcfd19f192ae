package once

import (
	"sync"
	"sync/atomic"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

const (
	partSize = 5 * rig.MiB
	// threeParts is the smallest size that takes three parts.
	threeParts = 2*partSize + 1
)

// newLargeJob has the file "big", whose parts go one at a time.
func newLargeJob(t *testing.T) *rig.Job {
	t.Helper()
	return rig.NewJob(t, rig.Files{"big": rig.Random(1, threeParts)}, "-D", "partSize=5MiB", "-D", "concurrency=1")
}

// killAfterWrites lets that many writes through, and kills the run when the server has done one more.
// It reports false if the run ended first.
func killAfterWrites(j *rig.Job, writes int) bool {
	j.T.Helper()
	var last sync.Once
	var reached atomic.Bool
	rule := j.Proxy.On(s3op.Writes...).After(writes).Optional().Do(func(x *rig.Exchange) *rig.Reply {
		last.Do(func() { x.Next() })
		reached.Store(true)
		return nil
	})
	defer rule.Remove()
	run := j.StartSync()
	rig.Eventually(j.T, "the run gets that far", func() bool { return reached.Load() || run.Exited() })
	run.Kill()
	return reached.Load()
}
