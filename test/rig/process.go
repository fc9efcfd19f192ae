package rig

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"sync-agent/test/rig/child"
)

// Process is a run of the agent. If the test fails, its output is logged.
type Process struct {
	t              testing.TB
	args           []string
	process        *child.Process
	stdout, stderr stream
}

func (p *Process) PID() int             { return p.process.PID() }
func (p *Process) Exited() bool         { return p.process.Exited() }
func (p *Process) Signal(sig os.Signal) { p.process.Signal(sig) }

// Stdout returns the output so far, as does Stderr.
func (p *Process) Stdout() string { return p.stdout.String() }
func (p *Process) Stderr() string { return p.stderr.String() }

// PeakMemory is the most bytes that the running process has had resident.
func (p *Process) PeakMemory() int {
	p.t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	Must(p.t, err)
	var peak int
	_, after, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(after, &peak)
	Must(p.t, err)
	return peak * KiB
}

// Kill ends the process with SIGKILL and waits for it.
func (p *Process) Kill() { p.process.Kill() }

// KillAt kills the process once the hold has so many of its requests, and then cuts them.
func (p *Process) KillAt(hold *Hold, requests int) {
	p.t.Helper()
	hold.Await(requests)
	p.Kill()
	hold.Drop()
}

// Stop sends SIGTERM and waits.
func (p *Process) Stop() Result {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Wait returns when the process has ended.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.process.Done():
	case <-time.After(Patience):
		p.Signal(syscall.SIGQUIT) // for its stacks
		poll(p.Exited)
		p.t.Fatalf("agent %q did not end", p.args)
	}
	return Result{Stdout: p.Stdout(), Stderr: p.Stderr(), Exit: p.process.Wait().ExitCode(), t: p.t}
}

// Eventually waits until cond holds, and fails at once if the process ends first.
func (p *Process) Eventually(what string, cond func() bool) {
	p.t.Helper()
	Eventually(p.t, what, func() bool {
		p.t.Helper()
		exited := p.Exited()
		holds := cond()
		if exited && !holds {
			p.t.Fatalf("the agent ended while we waited until %s", what)
		}
		return holds
	})
}

// AwaitOutput waits until text appears on stdout or stderr.
func (p *Process) AwaitOutput(text string) {
	p.t.Helper()
	p.Eventually("it prints "+text, func() bool { return strings.Contains(p.Stdout()+p.Stderr(), text) })
}

func (p *Process) finish() {
	p.Kill()
	if strings.Contains(p.Stderr(), "WARNING: DATA RACE") {
		p.t.Error("the agent has a data race")
	}
	if p.t.Failed() {
		p.t.Logf("agent %q: %v\nstdout:\n%s\nstderr:\n%s", p.args, p.process.Wait(), p.Stdout(), p.Stderr())
	}
}
