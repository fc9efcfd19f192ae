// Package monitor is what the daemon serves on its listen address: metrics, a
// health check and a status page. Nothing here can change a job.
//
// All three are views of one reading of a job, which costs the same at any size of
// state. Metrics and health name no files, and so are open to whoever can connect.
// The page does name them, and needs a token that lives only in this process and
// is handed out over the jobs' control sockets.
package monitor

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"sync-agent/cmd/internal/job"
	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
)

// Monitor outlives reloads, so that an open page keeps its token and its plots.
type Monitor struct {
	address netip.AddrPort
	token   string
	began   time.Time
	server  *http.Server
	stop    context.CancelFunc

	mu   sync.Mutex
	jobs []*tracker
}

// Listen serves on address until Close.
func Listen(address string) (*Monitor, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, entry.Refusal(fmt.Sprintf("listen is %q, which is no address", address),
			"write HOST:PORT, such as 127.0.0.1:9464")
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, entry.WithCure(err, "set listen to a free port on one of this machine's addresses")
	}
	ctx, stop := context.WithCancel(context.Background())
	m := &Monitor{address: listener.Addr().(*net.TCPAddr).AddrPort(), token: rand.Text(), began: time.Now(), stop: stop}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", m.metricsHandler())
	routes.HandleFunc("GET /healthz", m.serveHealth)
	m.routePage(routes)
	m.server = &http.Server{
		Handler:        withSecurityHeaders(routes),
		MaxHeaderBytes: 64 << 10,
		ReadTimeout:    10 * time.Second,
		WriteTimeout:   30 * time.Second,
		IdleTimeout:    2 * time.Minute,
	}
	go func() { _ = m.server.Serve(listener) }() // it ends when it is closed
	go m.sample(ctx)
	return m, nil
}

// sample keeps the plots and the stall times current while nobody asks.
func (m *Monitor) sample(ctx context.Context) {
	for pace.Sleep(ctx, sampleInterval) == nil {
		m.read()
	}
}

func (m *Monitor) Close() {
	m.stop()
	m.server.Close()
	m.Show(nil)
}

// Address is where a browser on this machine finds the monitor.
func (m *Monitor) Address() string {
	if m.address.Addr().IsUnspecified() {
		return fmt.Sprintf("http://localhost:%d/", m.address.Port())
	}
	return fmt.Sprintf("http://%s/", m.address)
}

// PageAddress holds the token, and so belongs in no log.
func (m *Monitor) PageAddress() string { return m.Address() + "?token=" + m.token }

// Local reports whether only this machine can connect.
func (m *Monitor) Local() bool { return m.address.Addr().IsLoopback() }

// Job is a job of the daemon.
type Job struct {
	// Job has only its wiring and its config while it cannot run.
	Job *job.Job
	// Failure is why it cannot run, or nil.
	Failure error
}

// Show replaces the jobs. One that was there before keeps its history.
func (m *Monitor) Show(jobs []Job) {
	m.mu.Lock()
	defer m.mu.Unlock()
	former := map[string]*tracker{}
	for _, t := range m.jobs {
		t.close()
		former[t.job.Wiring.StateDir()] = t
	}
	m.jobs = nil
	for _, j := range jobs {
		t := former[j.Job.Wiring.StateDir()]
		if t == nil {
			t = &tracker{progressed: time.Now(), countedUntil: m.began}
		}
		t.job = j.Job
		t.failure = j.Failure
		m.jobs = append(m.jobs, t)
	}
}

// Update replaces one of the jobs, by its place among those shown.
func (m *Monitor) Update(place int, j Job) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t := m.jobs[place]
	t.close()
	t.job = j.Job
	t.failure = j.Failure
}

func (m *Monitor) read() []reading {
	m.mu.Lock()
	defer m.mu.Unlock()
	readings := make([]reading, len(m.jobs))
	for i, t := range m.jobs {
		readings[i] = t.read(time.Now())
	}
	return readings
}

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// withSecurityHeaders has browsers run nothing but the page's own script, and cache nothing.
func withSecurityHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentSecurityPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}
