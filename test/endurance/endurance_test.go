package endurance

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"sync-agent/test/rig"
)

const (
	multipartFrom = 2 * rig.KiB
	// idleConnectionsLast is a little more than the agent keeps them for.
	idleConnectionsLast = 17 * time.Second
	roundEvery          = time.Second
	// An outage takes the last rounds of each cycle.
	cycleRounds, outageRounds = 45, 8
)

// TEST_ENDURANCE is the length of the run: see make endurance.
func TestDaemonEndsNoLargerThanItWasEarlyOn(t *testing.T) {
	length, err := time.ParseDuration(cmp.Or(os.Getenv("TEST_ENDURANCE"), "0s"))
	rig.Must(t, err)
	isFull := length > 0 // else the race detector may be on, and its memory is not flat
	s := newScene(t)

	s.work(length / 6)
	early := s.measure(isFull)
	early.print(t, early)
	s.work(length - length/6)
	var last reading
	defer func() { last.print(t, early) }()
	// The live heap is that of the last collection, which may have been in the midst of work.
	s.daemon.Eventually("no figure has grown", func() bool {
		last = s.measure(isFull)
		return !last.exceeds(early)
	})

	s.daemon.Stop().WantExit(0)
	for name, source := range s.sources {
		rig.Restore(t, s.bucket, s.bucket.URL(name)).WantExact(source.tree.Root)
	}
}

// scene is a daemon with a job that keeps deleted files and has a view, and one that mirrors.
type scene struct {
	t       *testing.T
	bucket  *rig.Bucket
	proxy   *rig.Proxy
	agent   *rig.Agent
	config  string
	daemon  *rig.Process
	monitor *rig.Monitor
	states  []jobState
	sources map[string]churn
	view    string

	rounds, faults, reads int
}

const config = `
jobs:
  - {name: keep, source: %q, destination: %q, mount: %q}
  - {name: mirror, source: %q, destination: %q, deletes: mirror, deleteDelay: 0}
`

func newScene(t *testing.T) *scene {
	s := &scene{t: t, bucket: rig.NewBucket(t), view: rig.MountPoint(t)}
	s.sources = map[string]churn{"keep": newChurn(t), "mirror": newChurn(t)}
	s.proxy = rig.NewProxy(t, s.bucket)
	s.agent = rig.NewAgent(t, s.proxy)
	s.config = s.agent.WriteFile("agent.yaml", fmt.Sprintf(config,
		s.sources["keep"].tree.Root, s.bucket.URL("keep"), s.view, s.sources["mirror"].tree.Root, s.bucket.URL("mirror")))
	s.monitor = s.agent.StartMonitored("--config", s.config, "-D", "settle=100ms", "-D", "stallTimeout=5s", "-D", "maxDeletes=1000000",
		"-D", "rescanInterval=20s", "-D", "auditInterval=1m", "-D", fmt.Sprint("smallFileThreshold=", multipartFrom, "B"))
	s.daemon = s.monitor.Daemon
	s.daemon.AwaitView(s.view)
	s.awaitRest()
	s.states = openStates(t, s.agent.State)
	rig.WantEqual(t, "the number of states", len(s.states), len(s.sources))
	return s
}

// work plays rounds under faults for so long, and at least until the trees have their full size.
func (s *scene) work(length time.Duration) {
	rules := s.addFaults()
	pace := time.Tick(roundEvery)
	first := s.rounds
	for end := time.Now().Add(length); time.Now().Before(end) || s.rounds < first+lifetime; s.rounds++ {
		s.proxy.SetOutage(s.rounds%cycleRounds >= cycleRounds-outageRounds)
		s.proxy.ClearLog()
		for _, source := range s.sources {
			source.play(s.rounds)
		}
		s.readView()
		s.monitor.Get("/metrics")
		s.monitor.Get("/healthz")
		<-pace
	}
	s.proxy.SetOutage(false)
	for _, rule := range rules {
		rule.Remove()
		s.faults += rule.Fired()
	}
	s.awaitRest()
	time.Sleep(min(length, idleConnectionsLast)) // they would hide a leak of as many descriptors
}

func (s *scene) addFaults() (rules []*rig.Rule) {
	add := func(chance float64, fault rig.Action) {
		rules = append(rules, s.proxy.On().Chance(chance, uint64(s.rounds+len(rules))).Optional().Do(fault))
	}
	add(0.01, rig.Fail(http.StatusInternalServerError, "InternalError"))
	add(0.01, rig.Fail(http.StatusServiceUnavailable, "SlowDown"))
	add(0.01, rig.Cut())
	add(0.01, rig.CutReply())
	add(0.01, rig.DropReply())
	add(0.001, rig.Stall())
	return rules
}

// readView follows the latest names. Reads may fail: the files come and go, and so does the server.
func (s *scene) readView() {
	_, _ = os.ReadDir(s.view)
	if s.rounds%cycleRounds >= cycleRounds-outageRounds {
		return // a read would wait for the server, and so would the round that ends the outage
	}
	for _, folder := range []string{newFolder(s.rounds - 1), renamedFolder(s.rounds - lifetime + 1)} {
		_, _ = os.ReadDir(filepath.Join(s.view, folder))
		if _, err := os.ReadFile(filepath.Join(s.view, folder, "deep/parts")); err == nil {
			s.reads++
		}
	}
	if _, err := os.ReadFile(filepath.Join(s.view, "d002/f0020")); err == nil {
		s.reads++
	}
}

func (s *scene) awaitRest() {
	s.daemon.Eventually("all is stored", func() bool {
		s.agent.Run("retry", "--config", s.config).WantExit(0)
		return s.agent.Run("status", "--wait", "--config", s.config).Exit == 0
	})
}

// reading is the figures at one moment.
type reading struct {
	title   string
	figures []figure
	kept    int64
}

func (s *scene) measure(withResident bool) reading {
	r := reading{figures: processFigures(s.monitor, withResident)}
	for _, state := range s.states {
		r.figures = append(r.figures, state.figures()...)
		r.kept += state.kept()
	}
	if s.reads == 0 {
		s.t.Fatal("nothing could be read through the view")
	}
	r.title = fmt.Sprintf("after %d rounds, %d faults, %d outages and %d reads of the view, with %d deleted files kept",
		s.rounds, s.faults, s.rounds/cycleRounds, s.reads, r.kept)
	return r
}

// allowed is the most that the figure in that place may be.
func (r reading) allowed(early reading, place int) int64 {
	before := early.figures[place]
	return before.value + before.slack + before.perKept*(r.kept-early.kept)
}

func (r reading) exceeds(early reading) bool {
	for i, figure := range r.figures {
		if figure.value > r.allowed(early, i) {
			return true
		}
	}
	return false
}

// print leaves out the tables that have no rows, or only their fixed one.
func (r reading) print(t *testing.T, early reading) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tearly\tnow\tallowed")
	for i, figure := range r.figures {
		if figure.value > 1 {
			fmt.Fprintf(table, "%s\t%d\t%d\t%d\n", figure.name, early.figures[i].value, figure.value, r.allowed(early, i))
		}
	}
	rig.Must(t, table.Flush())
	t.Logf("%s:\n%s", r.title, &text)
}
