package job

import (
	"os"
	"runtime/debug"

	"sync-agent/configs"
)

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
		if job.From.Kind != configs.Directory || readsBack {
			ceiling += int64(job.Memory)
		}
	}
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(ceiling)
}
