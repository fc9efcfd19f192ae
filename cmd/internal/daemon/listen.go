package daemon

import (
	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/monitor"
	"sync-agent/configs"
)

// listen returns nil if the config asks for no monitor.
func (d *daemon) listen(config *configs.Config) (*monitor.Monitor, error) {
	if config.Listen == "" {
		return nil, nil
	}
	m, err := monitor.Listen(config.Listen)
	if err != nil {
		return nil, err
	}
	d.log.Info("serving /metrics, /healthz and the page of agent status --web", "address", m.Address())
	if !m.Local() {
		d.log.Warn("other machines can connect, without TLS: open the status page only on this one, or through a tunnel")
	}
	return m, nil
}

func (d *daemon) replaceMonitor(next *monitor.Monitor) {
	if d.monitor != nil && d.monitor != next {
		d.monitor.Close()
	}
	d.monitor = next
}

func (g *generation) showOn(m *monitor.Monitor) {
	if m == nil {
		return
	}
	jobs := make([]monitor.Job, len(g.jobs))
	for i, s := range g.jobs {
		jobs[i] = s.monitored(g.openErrors[i])
	}
	m.Show(jobs)
}

func (s *supervisor) showOn(m *monitor.Monitor) {
	if m != nil {
		m.Update(s.place, s.monitored(s.failure))
	}
}

func (s *supervisor) monitored(failure error) monitor.Job {
	if failure != nil {
		return monitor.Job{Job: &job.Job{Wiring: s.wiring, Config: s.wiring.Config}, Failure: failure}
	}
	return monitor.Job{Job: s.job.Load()}
}
