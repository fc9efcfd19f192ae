package model

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sync-agent/test/rig"
)

// The model is a tree, which is the source or from which the source is made. A script changes it at
// random, among so few names that changes collide, while the agent is killed and the servers fail.
// Whenever the faults stop, the destination must come to equal the tree, and no key may ever hold
// what no file at its path ever did.
//
// Scripts come from fixed seeds and are not shrunk, since a failure depends on timing too.
// Repeat one with -run 'Model/seed=7,' -count 20, and with TEST_SOAK=1 if it came from make soak.
func TestDaemonModel(t *testing.T) {
	t.Parallel()
	seeds := len(worlds())
	kills := 2
	if soaking() {
		seeds = 100
		kills = 10
	}
	totals := newTotals(t)
	for seed := range seeds {
		world := worlds()[seed%len(worlds())]
		world.largeFiles = soaking() && seed%5 == 0
		t.Run(fmt.Sprintf("seed=%d,%s", seed, world), func(t *testing.T) {
			t.Parallel()
			m := newModel(t, world, uint64(seed), totals)
			m.play(world.script(kills).Example(seed))
			m.converge()
			m.job.Run("status", "--wait").WantExit(0) // for the deletion of what was set aside, which no status counts
			m.job.Daemon.Stop().WantExit(0)
			m.job.Sync("-D", longStallTimeout).WantExit(0).WantCounts(rig.Counts{Skip: len(m.job.Source.Files())})
		})
	}
}

// world is what varies between seeds besides the script.
type world struct {
	from, to   endKind
	mixedNames bool // files and directories share names
	hardLinks  bool
	largeFiles bool
	hangs      bool // the source is a mount that stops answering
	versioned  bool
	// deletes is set for a world that is judged by a restore. The others are mirrors, judged by their objects.
	deletes string
}

func (w world) String() string { return fmt.Sprintf("%s-to-%s", w.from, w.to) }

func worlds() []world {
	return []world{
		{from: directoryEnd, to: bucketEnd},
		{from: directoryEnd, to: bucketEnd, mixedNames: true},
		{from: directoryEnd, to: bucketEnd, hardLinks: true},
		{from: directoryEnd, to: directoryEnd, mixedNames: true},
		{from: bucketEnd, to: bucketEnd},
		{from: neighbourEnd, to: bucketEnd},
		{from: bucketEnd, to: directoryEnd},
		{from: bucketEnd, to: directoryEnd, mixedNames: true},
		{from: urlsEnd, to: bucketEnd},
		{from: urlsEnd, to: directoryEnd, mixedNames: true},
		{from: pathsEnd, to: bucketEnd},
		{from: pathsEnd, to: directoryEnd, mixedNames: true},
	}
}

// multipartFrom is the size from which a file goes as a multipart upload.
const multipartFrom = 2 * rig.KiB

// longStallTimeout is for a run that must end well, and so not take a busy machine for a stall.
const longStallTimeout = "stallTimeout=1m"

type model struct {
	t       *testing.T
	job     *rig.Job
	world   world
	totals  *totals
	network *network
	outside *rig.Tree
	target  *rig.Tree // the destination, if that is a directory
	running bool
	victim  atomic.Pointer[rig.Process] // killed at the next write to the destination
	history []string
	stopLog func() // nil unless the busy log is being written
	moments []rig.Moment

	publish   func(rig.Files) // brings the source in line with the tree
	published atomic.Pointer[rig.Files]

	observed observations
	files    map[string]map[fileID]bool // by name, every file that has had it
	versions map[fileID]map[string]bool // by file, every content that it has had
}

func newModel(t *testing.T, world world, seed uint64, totals *totals, settings ...string) *model {
	m := &model{
		t: t, world: world, totals: totals, outside: rig.NewTree(t, nil), target: rig.NewTree(t, nil),
		files: map[string]map[fileID]bool{}, versions: map[fileID]map[string]bool{},
	}
	settings = append(settings, "deletes="+cmp.Or(world.deletes, "mirror"), "deleteDelay=0", "maxDeletes=100000", "settle=20ms", "maxLag=4s",
		"stallTimeout="+stallTimeout.String(), fmt.Sprint("smallFileThreshold=", multipartFrom, "B"), "partSize=5MiB")
	if world.from != directoryEnd {
		settings = append(settings, "rescanInterval=150ms")
	}
	// The anchor keeps the guard from holding the deletion of the last file.
	m.job = rig.NewDaemonJobOn(t, world.newBucket(t), rig.Files{"anchor": "0", "a/f": "1", "a/b/g": "2", "b/f": "3"}, settings...)
	m.network = &network{totals: totals, random: rand.New(rand.NewPCG(seed, 0)), written: func(key string) {
		m.killVictim()
		m.readObject(key)
	}}
	m.network.add(m.job.Proxy)
	if world.needsFake() {
		m.patchFake()
	}
	m.job.Ends = append(m.setUpSource(), m.job.Bucket.URL(rig.Prefix))
	if world.hangs {
		m.job.Ends[0] = m.mountThatHangs(seed)
	}
	if world.to == directoryEnd {
		m.job.Ends[len(m.job.Ends)-1] = m.target.Root
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the steps:\n%s\nthe requests:\n%s", strings.Join(m.history, "\n"), m.network.log())
		}
	})
	m.published.Store(&rig.Files{})
	m.treeChanged()
	m.keepReading()
	m.ensureRunning()
	return m
}

// needsFake is for a comparison of markers, which servers on file systems make up and drop.
func (w world) needsFake() bool { return w.mixedNames && w.deletes == "" }

func (w world) newBucket(t *testing.T) *rig.Bucket {
	if w.needsFake() {
		return rig.NewFakeBucket(t)
	}
	if w.versioned {
		return rig.NewVersionedBucket(t)
	}
	return rig.NewBucket(t)
}

func (m *model) play(steps []step) {
	m.network.faulty.Store(true)
	defer m.restLog()
	for _, s := range steps {
		if s.number%8 == 0 {
			m.startLog()
		}
		m.history = append(m.history, fmt.Sprintf("%s%+v", timestamp(), s))
		m.apply(s)
		m.checkReads()
	}
}

func (m *model) apply(s step) {
	switch s.op {
	case opSleep:
		time.Sleep(time.Duration(s.number%80) * time.Millisecond)
	case opStart:
		m.ensureRunning()
	case opKill, opKillAfterWrite, opKillAtStart:
		m.kill(s)
	case opStop:
		if m.running {
			m.job.Daemon.AwaitOutput("started")
			m.job.Daemon.Stop().WantExit(0)
			m.drainRequests()
		}
	case opOnce:
		m.runOnce()
	case opFaults:
		m.network.faulty.Store(s.number%4 != 0)
	case opOutage:
		down := s.number%3 == 0
		m.network.setOutage(down)
		if down {
			m.totals.add(countOutages)
		}
	case opFreeze:
		m.freeze(s)
	case opReload:
		m.reload()
	case opStallReader:
		m.stallReader(s)
	case opConverge:
		m.converge()
		m.network.faulty.Store(true)
	default:
		m.changeTree(s)
		m.treeChanged()
		m.totals.add(countChanges)
	}
}

func (m *model) treeChanged() {
	files := m.noteVersions()
	m.network.serially(func() {
		m.publish(files)
		m.published.Store(&files)
	})
}

func (m *model) ensureRunning() {
	if !m.running {
		m.job.Launch()
		m.running = true
	}
	if m.job.Daemon.Exited() {
		m.t.Fatal("the agent has ended by itself")
	}
}

func (m *model) kill(s step) {
	if s.op == opKillAtStart {
		m.apply(step{op: opStop})
	}
	m.ensureRunning()
	if s.op != opKillAtStart {
		m.job.Daemon.AwaitOutput("started")
	}
	delay := time.Duration(s.number%100_000) * time.Microsecond
	if s.op == opKillAfterWrite {
		m.network.setOutage(false)
		m.victim.Store(m.job.Daemon)
		delay = 500 * time.Millisecond
	}
	deadline := time.Now().Add(delay)
	for !m.job.Daemon.Exited() && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
	m.victim.Store(nil)
	m.job.Daemon.Kill()
	m.job.Daemon.Wait().WantExit(-1)
	m.totals.add(countKills)
	m.drainRequests()
}

func (m *model) killVictim() {
	if victim := m.victim.Swap(nil); victim != nil {
		victim.Kill()
	}
}

// drainRequests lets the requests of an agent that has ended finish before the next one begins.
func (m *model) drainRequests() {
	m.running = false
	rig.Eventually(m.t, "no request is in flight", func() bool { return m.network.inFlight.Load() == 0 })
}

func (m *model) runOnce() {
	if m.running {
		return
	}
	m.restLog()
	m.network.setOutage(false)
	var result rig.Result
	if m.network.faulty.Load() {
		result = m.job.Sync()
	} else {
		result = m.job.Sync("-D", longStallTimeout).WantExit(0)
	}
	if m.world.deletes != "" {
		if result.Exit == 0 {
			m.job.WantRestorable()
			m.noteMoment()
		}
		return
	}
	if diff := m.job.Source.Files().Diff(m.stored()); result.Exit == 0 && diff != "" {
		m.t.Fatalf("after a run that ended well:\n%s", diff)
	}
}
