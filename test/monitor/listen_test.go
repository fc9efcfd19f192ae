package monitor

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestMonitorMetricsFollowTheJobAndNameNoFiles(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"secret-a": "12345", "secret-dir/b": "123", "secret-locked": "1"})
	source.Chmod("secret-locked", 0)
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	proxy.On(s3op.PutObject).Key("p/secret-a").Times(2).Do(rig.Fail(503, "SlowDown"))
	hold := proxy.On(s3op.PutObject).Key("p/secret-dir/b").Hold()
	m := rig.NewAgent(t, proxy).Unprivileged().StartMonitored("-D", "name=j", source.Root, bucket.URL("p"))

	hold.Await(1)
	m.AwaitMetrics(map[string]float64{`stored_files{job_name="j"}`: 1, `failed_files{job_name="j"}`: 1})
	m.AwaitMetrics(map[string]float64{
		`backlog_files{job_name="j"}`: 2, `backlog_bytes{job_name="j"}`: 4, `transfers{job_name="j"}`: 1,
		`state{job_name="j",state="syncing"}`: 1, `state{job_name="j",state="idle"}`: 0, `watches{job_name="j"}`: 2,
		`request_errors_total{job_name="j",kind="throttled"}`: 2,
	})
	for _, series := range []string{"oldest_change_age_seconds", "last_scan_timestamp_seconds", "requests_total"} {
		m.Daemon.Eventually(series+" is positive", func() bool { return m.Metric(series+`{job_name="j"}`) > 0 })
	}
	for _, series := range []string{
		"go_goroutines", "go_gc_heap_live_bytes", "process_open_fds", "process_resident_memory_bytes",
		"sync_agent_start_time_seconds", `sync_agent_request_errors_total{job_name="j",kind="passing"}`,
	} {
		if m.Series(series) < 0 {
			t.Errorf("there is no %s", series)
		}
	}
	for _, path := range []string{"/metrics", "/healthz"} {
		if _, body := m.Get(path); strings.Contains(body, "secret") || strings.Contains(body, source.Root) {
			t.Errorf("%s names a file:\n%s", path, body)
		}
	}
	hold.Release()
	m.AwaitMetrics(map[string]float64{
		`files_total{job_name="j",status="ok"}`: 2, `sent_bytes_total{job_name="j"}`: 8, `stored_bytes{job_name="j"}`: 8,
		`backlog_files{job_name="j"}`: 1, `healthy{job_name="j"}`: 1,
	})
}

func TestMonitorPageNeedsItsToken(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"secret": "1"})
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	hold := proxy.On(s3op.PutObject).Hold()
	agent := rig.NewAgent(t, proxy)
	m := agent.StartMonitored("-v", source.Root, bucket.URL("p"))
	hold.Await(1)

	for _, path := range []string{"/", "/?token=", "/status.json", "/status.json?token=" + m.Token()[1:]} {
		if status, body := m.Get(path); status != http.StatusUnauthorized || !strings.Contains(body, "agent status --web") {
			t.Errorf("%s: %d %s", path, status, body)
		}
	}
	if status, body := m.Get(m.Page.RequestURI()); status != http.StatusOK || !strings.Contains(body, "<html") {
		t.Errorf("the printed address: %d %s", status, body)
	}
	_, body := m.Get("/status.json?token=" + m.Token())
	if !strings.Contains(body, `"path":"secret"`) || strings.Contains(body, m.Token()) {
		t.Errorf("the page's data: %s", body)
	}
	if status, _ := m.Request(http.MethodPost, "/status.json?token="+m.Token()); status != http.StatusMethodNotAllowed {
		t.Errorf("a POST got %d", status)
	}
	status := agent.Run("status", "--json").WantExit(0)
	stopped := m.Daemon.Stop().WantExit(0)
	if strings.Contains(fmt.Sprint(status.Stdout, stopped.Stdout, stopped.Stderr, rig.TreeAt(t, agent.State).Files()), m.Token()) {
		t.Error("the token is in the status, the log or the state")
	}
	agent.Run("status", "--web").WantExit(1).WantStderr("no agent is running")
}

func TestMonitorHealthMeansProgress(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "1"})
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	agent := rig.NewAgent(t, proxy)
	m := agent.StartMonitored("-D", "name=j", "-D", "stallTimeout=500ms", "-D", "settle=10ms", source.Root, bucket.URL("p"))
	bucket.AwaitTree("p", source)
	m.AwaitHealth(http.StatusOK, "j: ok (idle)")

	proxy.SetOutage(true)
	source.Write(rig.Files{"b": "2"})
	m.AwaitHealth(http.StatusServiceUnavailable, "j: stuck (blocked)")
	m.AwaitMetrics(map[string]float64{`healthy{job_name="j"}`: 0})

	agent.Run("pause").WantExit(0)
	m.AwaitHealth(http.StatusOK, "j: ok (paused)")
	proxy.SetOutage(false)
	agent.Run("resume").WantExit(0)
	m.AwaitHealth(http.StatusOK, "j: ok (idle)")
	bucket.WantTree("p", source)
}

func TestMonitorHealthSeesUploadsThatHang(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "1"})
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	proxy.On(s3op.PutObject).Do(rig.Stall())
	m := rig.NewAgent(t, proxy).StartMonitored("-D", "stallTimeout=500ms", source.Root, bucket.URL("p"))
	m.AwaitHealth(http.StatusServiceUnavailable, "stuck")
}

func TestMonitorDoesNotTakeALowBandwidthOrAFailedFileForAStall(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"refused": "1"})
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	proxy.On(s3op.PutObject).Key("p/refused").Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	m := rig.NewAgent(t, proxy).StartMonitored("-D", "name=j", "-D", "bandwidth=16KiB/s", source.Root, bucket.URL("p"))
	m.AwaitMetrics(map[string]float64{`failed_files{job_name="j"}`: 1})
	m.AwaitMetrics(map[string]float64{`oldest_change_age_seconds{job_name="j"}`: 0})

	source.Remove("refused")
	source.Write(rig.Files{"slow": rig.Random(1, 4*rig.MiB)})
	m.Daemon.Eventually("the file has been on its way for a while, and that is no stall", func() bool {
		return m.Metric(`oldest_change_age_seconds{job_name="j"}`) > 3 && m.Metric(`stalled_seconds{job_name="j"}`) == 0
	})
}

func TestMonitorDoesNotTakeAYoungFileForAStall(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "1"})
	bucket := rig.NewBucket(t)
	m := rig.NewAgent(t, bucket).StartMonitored("-D", "name=j",
		"-D", "ignoreModifiedTimeLessThanSeconds=3600", source.Root, bucket.URL("p"))
	m.Daemon.Eventually("the file has waited, and that is no stall", func() bool {
		return m.Metric(`oldest_change_age_seconds{job_name="j"}`) > 2 && m.Metric(`stalled_seconds{job_name="j"}`) == 0
	})
}

func TestMonitorSumsScheduledRunsAndSeesThemFail(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"in/a": "123"})
	bucket := rig.NewBucket(t)
	agent := rig.NewAgent(t, bucket)
	m := agent.StartMonitored("-D", "name=j", "-D", "schedule=@every 24h",
		"-D", "stallTimeout=500ms", source.Path("in"), bucket.URL("p"))
	m.AwaitMetrics(map[string]float64{`sent_bytes_total{job_name="j"}`: 3})
	m.AwaitHealth(http.StatusOK, "j: ok (waiting)")
	agent.Run("status").WantStdout("next run")

	source.Write(rig.Files{"in/b": "12345"})
	agent.Run("status", "--wait").WantExit(0)
	m.AwaitMetrics(map[string]float64{`sent_bytes_total{job_name="j"}`: 8, `files_total{job_name="j",status="ok"}`: 2})

	source.Rename("in", "away")
	agent.Run("rescan").WantExit(0)
	m.AwaitHealth(http.StatusServiceUnavailable, "j: stuck")
}

func TestMonitorAcrossReloads(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "123"})
	bucket := rig.NewBucket(t)
	agent := rig.NewAgent(t, bucket)
	configure := func(listen, more string) string {
		return agent.WriteFile("config.yaml", fmt.Sprintf("%s\njobs:\n- {name: j, source: %s, destination: '%s'}\n%s",
			listen, source.Root, bucket.URL("p"), more))
	}
	process := agent.Start("sync", "--config", configure("", ""))
	reloads := 0
	reload := func(listen, more string) {
		configure(listen, more)
		process.Signal(syscall.SIGHUP)
		reloads++
		process.Eventually("the reload is over", func() bool {
			return strings.Count(process.Stderr(), "reloaded the config")+strings.Count(process.Stderr(), "is refused") == reloads
		})
	}
	bucket.AwaitTree("p", source)
	agent.Run("status", "--web").WantExit(1).WantStderr("set listen")

	const listen = "listen: 127.0.0.1:0"
	reload(listen, "")
	m := agent.FindMonitor(process)
	source.Write(rig.Files{"b": "12345"})
	m.AwaitMetrics(map[string]float64{`stored_files{job_name="j"}`: 2})
	sent := m.Metric(`sent_bytes_total{job_name="j"}`)

	reload(listen, fmt.Sprintf("- {name: 'new \"one\"', source: %s, destination: '%s'}\n", source.Root, bucket.URL("q")))
	agent.Run("status", "--web").WantExit(0).WantStdout(m.Page.String())
	m.AwaitMetrics(map[string]float64{`stored_files{job_name="new \"one\""}`: 2})
	if after := m.Metric(`sent_bytes_total{job_name="j"}`); sent < 5 || after != sent {
		t.Errorf("the counter was %v before the reload and %v after", sent, after)
	}

	reload("listen: nonsense", "")
	m.AwaitHealth(http.StatusOK, "new")
	reload("", "")
	agent.Run("status", "--web").WantExit(1).WantStderr("set listen")
}

func TestMonitorShowsAJobThatCannotRun(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, nil)
	bucket := rig.NewBucket(t)
	agent := rig.NewAgent(t, bucket)
	m := agent.StartMonitored("--config", agent.WriteFile("config.yaml", fmt.Sprintf(
		"jobs:\n- {name: good, source: %s, destination: '%s'}\n- {name: bad, source: %[1]s/gone, destination: '%[3]s'}\n",
		source.Root, bucket.URL("p"), bucket.URL("q"))))
	m.AwaitHealth(http.StatusServiceUnavailable, "good: ok (idle)\nbad: stuck (stopped)")
}

func TestMonitorRefusesABadAddress(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, err)
	defer taken.Close()
	source := rig.NewTree(t, nil)
	bucket := rig.NewBucket(t)
	agent := rig.NewAgent(t, bucket)
	for address, cure := range map[string]string{"9464": "write HOST:PORT", taken.Addr().String(): "set listen to a free port"} {
		agent.Run("sync", "-D", "listen="+address, source.Root, bucket.URL("p")).WantExit(1).WantStderr(cure)
	}
	if _, err := os.Stat(agent.State); err == nil {
		t.Error("a job was started all the same")
	}
}
