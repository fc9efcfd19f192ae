package fleet

import (
	"sync-agent/configs"
	"sync-agent/state/entry"
)

// RefuseSnapshots is needed since each shard would take its own, and together they would be no one moment.
func RefuseSnapshots(config *configs.Config) error {
	for i := range config.Jobs {
		if job := &config.Jobs[i]; job.TakesSnapshots() {
			return entry.Refusal(job.Name+": a fleet cannot use snapshotCommand, since its workers would each read another moment",
				"make one snapshot, mount it on every worker and give that as the source; or run the job with agent sync")
		}
	}
	return nil
}
