package monitor

import (
	"strings"
	"syscall"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func underServiceManager(t *testing.T, agent *rig.Agent) *rig.ServiceManager {
	manager := rig.NewServiceManager(t)
	for name, value := range manager.Environment() {
		agent.Setenv(name, value)
	}
	return manager
}

func TestMonitorNotifiesTheServiceManager(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "1"})
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	agent := rig.NewAgent(t, proxy)
	manager := underServiceManager(t, agent)
	process := agent.Start("sync", source.Root, bucket.URL("p"))
	await := func(want string) {
		t.Helper()
		rig.Eventually(t, "the notices are "+want, func() bool { return manager.Notices() == want })
	}
	await("READY=1")
	process.Signal(syscall.SIGHUP)
	await("READY=1 RELOADING=1 READY=1")

	// A restart would not cure an outage.
	proxy.SetOutage(true)
	source.Write(rig.Files{"b": "2"})
	process.AwaitOutput("paused until")
	before := manager.WatchdogPings()
	process.Eventually("the watchdog is fed", func() bool { return manager.WatchdogPings() > before+2 })

	process.Stop().WantExit(0)
	await("READY=1 RELOADING=1 READY=1 STOPPING=1")
}

func TestMonitorIsNeverReadyWithAWrongKey(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, nil)
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	proxy.On().Do(rig.Fail(403, "InvalidAccessKeyId"))
	agent := rig.NewAgent(t, proxy)
	manager := underServiceManager(t, agent)
	agent.Run("sync", source.Root, bucket.URL("p")).WantExit(1)
	rig.Eventually(t, "it has said that it stops", func() bool { return strings.Contains(manager.Notices(), "STOPPING=1") })
	if got := manager.Notices(); got != "STOPPING=1" {
		t.Errorf("the notices are %q", got)
	}
}

func TestMonitorStatusWatchFollowsTheAgent(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a\u009b2Jb": "1"})
	bucket := rig.NewFakeBucket(t)
	proxy := rig.NewProxy(t, bucket)
	hold := proxy.On(s3op.PutObject).Hold()
	agent := rig.NewAgent(t, proxy)
	watch := agent.Start("status", "--watch", source.Root, bucket.URL("p"))
	watch.AwaitOutput(": never_run")

	process := agent.Start("sync", source.Root, bucket.URL("p"))
	watch.AwaitOutput(`inprogress   "a\u009b2Jb"`)
	watch.AwaitOutput("rate ")
	hold.Release()
	watch.AwaitOutput(": idle")
	process.Stop()
	watch.AwaitOutput(": stopped")
	if result := watch.Stop().WantExit(0); strings.ContainsAny(result.Stdout, "\x1b\u009b") {
		t.Errorf("a pipe got escape codes: %q", result.Stdout)
	}
	agent.Run("status", "--watch", "--wait").WantExit(2)
}
