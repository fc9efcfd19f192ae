package job

import (
	"os"
	"runtime/debug"

	"sync-agent/configs"
	"sync-agent/state"
)

// KeepWithinCgroup tells Go's collector and SQLite of the limit, if there is one. It comes before any other work.
func KeepWithinCgroup() error {
	limit := cgroupLimit()
	if limit == 0 {
		return nil
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(limit.forGo())
	}
	return state.LimitCaches(limit.forSQLite())
}

// TuneCollector is for a process whose memory is flat, as one that watches is not.
// Garbage may then pile up to a fixed ceiling, where by default the collector would
// run hundreds of times a second on a small heap and let a large one double.
// ReadsBack is for a command that holds the destination's bytes in memory.
func TuneCollector(config *configs.Config, readsBack bool) {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	const perProcess, perJob, perRequest = 10 << 20, 76 << 20, 128 << 10
	ceiling := int64(perProcess)
	for i := range config.Jobs {
		job := &config.Jobs[i]
		ceiling += perJob + int64(job.Concurrency)*perRequest
		if readsBack {
			ceiling += comparisonBudget(config, job)
		} else if job.From.Kind != configs.Directory {
			ceiling += allowanceOf(config, job).budget
		}
	}
	if limit := cgroupLimit(); limit > 0 {
		ceiling = min(ceiling, limit.forGo())
	}
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(ceiling)
}
