//go:build fleet

// Package fleet runs the built agent-fleet against a real Temporal server.
package fleet

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3server"
	"sync-agent/test/rig/temporal"
)

func TestMain(m *testing.M) { rig.Main(m) }

// The server ends with the tests' process, and writes nothing to its home.
var startTemporal = sync.OnceValues(func() (*temporal.Server, error) {
	return temporal.Start(filepath.Join(os.TempDir(), "no-home"))
})

func temporalServer(t *testing.T) *temporal.Server {
	t.Helper()
	server, err := startTemporal()
	rig.Must(t, err)
	return server
}

// group is one job, named after its test, and its workers.
type group struct {
	t       *testing.T
	name    string
	config  string
	target  rig.Target
	address string
	console *rig.Agent
}

// newGroup takes settings as the lines of a job.
func newGroup(t *testing.T, target rig.Target, source, destination string, settings ...string) *group {
	g := &group{t: t, name: t.Name() + filepath.Base(rig.Dir(t)), target: target, address: temporalServer(t).Address}
	config := fmt.Sprintf("remotes:\n  s3: {accessKeyId: %s, secretAccessKey: %s}\n"+
		"jobs:\n- name: %s\n  source: %s\n  destination: %s\n",
		s3server.AccessKey, s3server.SecretKey, g.name, source, destination)
	for _, setting := range settings {
		config += "  " + setting + "\n"
	}
	g.console = g.machine()
	g.config = g.console.WriteFile("config.yaml", config)
	return g
}

func (g *group) machine() *rig.Agent {
	machine := rig.NewAgent(g.t, g.target)
	machine.Program = rig.FleetBinary(g.t)
	return machine
}

func (g *group) startOn(machine *rig.Agent, args ...string) *rig.Process {
	return machine.Start(append(args, "--config", g.config, "--temporal", g.address)...)
}

func (g *group) start(args ...string) *rig.Process {
	return g.startOn(g.console, append(args, "--json")...)
}

func (g *group) run(args ...string) rig.Result { return g.start(args...).Wait() }

func (g *group) worker(flags ...string) *rig.Process {
	worker := g.startOn(g.machine(), append([]string{"worker"}, flags...)...)
	worker.AwaitOutput("waiting for shards")
	return worker
}

func (g *group) workers(count int) (workers []*rig.Process) {
	for range count {
		workers = append(workers, g.worker())
	}
	return workers
}

// gateway stands in front of Temporal, and answers a call itself if refuse gives a status. It is yet to be started.
func (g *group) gateway(refuse func(*http.Request) int) *httptest.Server {
	plain := new(http.Protocols)
	plain.SetUnencryptedHTTP2(true)
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: g.address})
	forward.Transport = &http.Transport{Protocols: plain}
	forward.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	gateway := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status := refuse(r); status != 0 {
			w.WriteHeader(status)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	gateway.Config.Protocols = new(http.Protocols)
	gateway.Config.Protocols.SetUnencryptedHTTP2(true)
	gateway.Config.Protocols.SetHTTP2(true)
	g.t.Cleanup(gateway.Close)
	return gateway
}

type status struct {
	State       string
	Shards      int
	ShardsDone  int `json:"shards_done"`
	OpenUploads int `json:"open_uploads"`
	Workers     []string
	NextRun     string `json:"next_run"`
}

func (g *group) status() status { return rig.Lines[status](g.run("status").WantExit(0), "status")[0] }

// agent runs the one-machine binary on the same job, with no state.
func (g *group) agent(args ...string) rig.Result {
	return rig.NewAgent(g.t, g.target).Run(append(args, "--json", "--config", g.config)...)
}

type verdict struct {
	Found, Same, Missing, Different, Unverified, Excluded, Extra int
	Verified                                                     bool
}

func verdictOf(result rig.Result) verdict { return rig.Lines[verdict](result, "summary")[0] }
