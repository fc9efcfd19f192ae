package job

import (
	"fmt"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"sync-agent/configs"
	"sync-agent/syncer/pace"
)

const (
	// defaultBudget is a job's memory where nothing limits it.
	defaultBudget = 256 << 20
	// bytesPerRequest is what a request in flight holds, with its worker and its connection, outside the budget.
	bytesPerRequest = 256 << 10
	// fewestRequests keeps each of very many jobs moving.
	fewestRequests = 4
)

// memoryLimit is the most that the process may use, in bytes. Zero is no limit.
type memoryLimit int64

var cgroupLimit = sync.OnceValue(func() memoryLimit {
	limit, err := memlimit.FromCgroup()
	if err != nil {
		return 0 // it has none, or none that can be seen from here
	}
	return memoryLimit(limit)
})

// forGo leaves the rest to SQLite, the program's code, and the kernel's buffers for sockets and files.
func (l memoryLimit) forGo() int64 { return int64(max(l/2, l/4*3-32<<20)) }

func (l memoryLimit) forSQLite() int64 { return int64(l / 8) }

// allowance is what one job, or one view, may hold.
type allowance struct {
	budget   int64
	requests int // in flight at each endpoint; zero is no limit
	// warning is set if the budget is less than the user has asked for.
	warning string
}

// allowanceOf gives each of the sharers an equal part, so that a job that is stuck holds up no other.
// Half of Go's memory is for budgets, a quarter for requests, and a quarter for scans and garbage.
func (l memoryLimit) allowanceOf(setting configs.Size, sharers int) allowance {
	wanted := int64(setting)
	if setting == 0 {
		wanted = defaultBudget
	}
	if l == 0 {
		return allowance{budget: wanted}
	}
	share := l.forGo() / int64(max(sharers, 1))
	a := allowance{
		budget:   min(wanted, max(share/2, pace.SmallestBudget)),
		requests: int(max(share/4/bytesPerRequest, fewestRequests)),
	}
	if a.budget < int64(setting) {
		a.warning = fmt.Sprintf("memory is %s, which does not fit in the cgroup's limit of %s, so %s is used; "+
			"leave memory out, or raise the limit (MemoryMax, or the container's)",
			humanize.IBytes(uint64(setting)), humanize.IBytes(uint64(l)), humanize.IBytes(uint64(a.budget)))
	}
	return a
}

// memorySharers counts the jobs and their views.
func memorySharers(agent *configs.Config) int {
	sharers := len(agent.Jobs)
	for i := range agent.Jobs {
		if agent.Jobs[i].Mount != "" {
			sharers++
		}
	}
	return sharers
}

func allowanceOf(agent *configs.Config, config *configs.Job) allowance {
	return cgroupLimit().allowanceOf(config.Memory, memorySharers(agent))
}

func allowanceAlone(config *configs.Job) allowance {
	return cgroupLimit().allowanceOf(config.Memory, 1)
}
