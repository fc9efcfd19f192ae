package test

import (
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/child"
)

// monitored is a running agent that listens.
type monitored struct {
	*rig.Process
	t    *testing.T
	page *url.URL // with the token
}

func monitorStart(t *testing.T, agent *rig.Agent, args ...string) *monitored {
	t.Helper()
	return monitorFind(t, agent, agent.Start(append([]string{"sync", "-D", "listen=127.0.0.1:0"}, args...)...))
}

// monitorFind asks for the address as a user would.
func monitorFind(t *testing.T, agent *rig.Agent, process *rig.Process) *monitored {
	t.Helper()
	var result rig.Result
	process.Eventually("status --web prints an address", func() bool {
		result = agent.Run("status", "--web")
		return result.Exit == 0
	})
	page, err := url.Parse(strings.TrimSpace(result.Stdout))
	if err != nil {
		t.Fatal(err)
	}
	m := &monitored{Process: process, t: t, page: page}
	process.Eventually("the jobs are shown", func() bool { _, body := m.get("/healthz"); return body != "" })
	return m
}

func (m *monitored) token() string { return m.page.Query().Get("token") }

func (m *monitored) request(method, path string) (status int, body string) {
	m.t.Helper()
	request, err := http.NewRequest(method, "http://"+m.page.Host+path, nil)
	if err != nil {
		m.t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		m.t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		m.t.Fatal(err)
	}
	return response.StatusCode, string(text)
}

func (m *monitored) get(path string) (status int, body string) {
	m.t.Helper()
	return m.request(http.MethodGet, path)
}

// metric is the value of a series, named without the common prefix, or -1 if there is none.
func (m *monitored) metric(series string) float64 {
	m.t.Helper()
	return m.series("sync_agent_" + series)
}

func (m *monitored) series(name string) float64 {
	m.t.Helper()
	_, body := m.get("/metrics")
	for line := range strings.Lines(body) {
		if text, ok := strings.CutPrefix(line, name+" "); ok {
			value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			if err != nil {
				m.t.Fatal(err)
			}
			return value
		}
	}
	return -1
}

func (m *monitored) awaitMetrics(want map[string]float64) {
	m.t.Helper()
	for series, value := range want {
		m.Eventually(series+" is "+strconv.FormatFloat(value, 'f', -1, 64), func() bool { return m.metric(series) == value })
	}
}

func (m *monitored) awaitHealth(status int, text string) {
	m.t.Helper()
	m.Eventually("/healthz says "+text, func() bool {
		got, body := m.get("/healthz")
		return got == status && strings.Contains(body, text)
	})
}

// monitorManager stands in for systemd's end of the notices.
type monitorManager struct {
	socket string
	heard  child.Output
}

func monitorNewManager(t *testing.T) *monitorManager {
	t.Helper()
	manager := &monitorManager{socket: filepath.Join(rig.Dir(t), "notify")}
	conn, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: manager.socket})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	go func() {
		for buffer := make([]byte, 4096); ; {
			n, err := conn.Read(buffer)
			if err != nil {
				return
			}
			_, _ = manager.heard.Write(append(buffer[:n:n], '\n'))
		}
	}()
	return manager
}

func (m *monitorManager) environment() map[string]string {
	return map[string]string{"NOTIFY_SOCKET": m.socket, "WATCHDOG_USEC": strconv.FormatInt((200 * time.Millisecond).Microseconds(), 10)}
}

// changes are the notices so far, less those for the watchdog.
func (m *monitorManager) changes() string {
	return strings.Join(slices.DeleteFunc(strings.Fields(m.heard.String()), func(notice string) bool { return notice == "WATCHDOG=1" }), " ")
}

func (m *monitorManager) feedings() int { return strings.Count(m.heard.String(), "WATCHDOG=1") }
