package rig

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
)

// Monitor is the metrics, the health check and the status page of a running agent.
type Monitor struct {
	Daemon *Process
	Page   *url.URL // with the token

	t testing.TB
}

// StartMonitored runs a daemon that listens on a free port.
func (a *Agent) StartMonitored(args ...string) *Monitor {
	a.t.Helper()
	return a.FindMonitor(a.Start(append([]string{"sync", "-D", "listen=127.0.0.1:0"}, args...)...))
}

// FindMonitor asks for the daemon's address as a user would, and waits until it shows its jobs.
func (a *Agent) FindMonitor(daemon *Process) *Monitor {
	a.t.Helper()
	var result Result
	daemon.Eventually("status --web prints an address", func() bool {
		result = a.Run("status", "--web")
		return result.Exit == 0
	})
	page, err := url.Parse(strings.TrimSpace(result.Stdout))
	Must(a.t, err)
	m := &Monitor{Daemon: daemon, Page: page, t: a.t}
	daemon.Eventually("the jobs are shown", func() bool {
		_, body := m.Get("/healthz")
		return body != ""
	})
	return m
}

func (m *Monitor) Token() string { return m.Page.Query().Get("token") }

func (m *Monitor) Request(method, path string) (status int, body string) {
	m.t.Helper()
	request, err := http.NewRequest(method, "http://"+m.Page.Host+path, nil)
	Must(m.t, err)
	response, err := http.DefaultClient.Do(request)
	Must(m.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	Must(m.t, err)
	return response.StatusCode, string(text)
}

func (m *Monitor) Get(path string) (status int, body string) {
	m.t.Helper()
	return m.Request(http.MethodGet, path)
}

// Series returns the value of a series, or -1 if there is none.
func (m *Monitor) Series(name string) float64 {
	m.t.Helper()
	_, body := m.Get("/metrics")
	for line := range strings.Lines(body) {
		if text, found := strings.CutPrefix(line, name+" "); found {
			value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			Must(m.t, err)
			return value
		}
	}
	return -1
}

// Metric is Series for one of the agent's own, named without their common prefix.
func (m *Monitor) Metric(name string) float64 {
	m.t.Helper()
	return m.Series("sync_agent_" + name)
}

// AwaitMetrics waits for each value in turn. They need not all hold at one time.
func (m *Monitor) AwaitMetrics(want map[string]float64) {
	m.t.Helper()
	for name, value := range want {
		m.Daemon.Eventually(fmt.Sprint(name, " is ", value), func() bool { return m.Metric(name) == value })
	}
}

func (m *Monitor) AwaitHealth(status int, text string) {
	m.t.Helper()
	m.Daemon.Eventually("/healthz says "+text, func() bool {
		got, body := m.Get("/healthz")
		return got == status && strings.Contains(body, text)
	})
}
