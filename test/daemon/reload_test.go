package daemon

import (
	"slices"
	"syscall"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestCommandsWaitOutAReload(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"a": "1"}).Start()
	j.Run("status", "--wait").WantExit(0)
	start := func(command ...string) *rig.Process { return j.Agent.Start(slices.Concat(command, j.Ends)...) }

	// The wait ends with a write of the catalog, and so does the stop that cuts it short.
	hold := j.Proxy.On(s3op.PutCatalog).Hold()
	j.Source.Write(rig.Files{"b": "2"})
	waiting := start("status", "--wait")
	hold.Await(1)
	j.Daemon.Signal(syscall.SIGHUP)
	hold.Await(2)
	for _, command := range []*rig.Process{start("rescan"), start("retry")} {
		command.Wait().WantExit(0)
	}
	hold.Release()
	waiting.Wait().WantExit(0)
	j.WantRestorable()

	// A stop is not waited out in vain.
	hold = j.Proxy.On(s3op.PutCatalog).Hold()
	j.Source.Write(rig.Files{"c": "3"})
	waiting = start("status", "--wait")
	hold.Await(1)
	j.Daemon.Stop().WantExit(0)
	waiting.Wait().WantExit(1).WantStderr("no agent is running")
}
