package model

import "syscall"

func (m *model) freeze(s step) {
	frozen := s.number%2 == 0
	m.network.frozen.Store(frozen)
	if frozen {
		m.totals.add(countFreezes)
	}
}

// awaitStart returns once the agent handles signals.
func (m *model) awaitStart() {
	m.ensureRunning()
	m.job.Daemon.AwaitOutput("started")
}

// reload does not wait, so that the next steps fall into it.
func (m *model) reload() {
	m.awaitStart()
	m.job.Daemon.Signal(syscall.SIGHUP)
	m.totals.add(countReloads)
}

// stallReader lasts for the rest of this agent's life, in which it must still converge and stop.
func (m *model) stallReader(s step) {
	m.awaitStart()
	m.job.Daemon.StallStdout()
	if s.number%2 == 0 {
		m.job.Daemon.StallStderr()
	}
	m.totals.add(countStalledReaders)
}
