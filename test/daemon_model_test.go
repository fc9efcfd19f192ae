package test

import (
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
// Whenever it is left in peace the destination must come to equal the tree, and no key may ever hold
// what no file at its path ever did.
//
// Scripts come from fixed seeds and are not shrunk, since a failure depends on timing too.
// Repeat one with -run 'Model/seed=7,' -count 20, and with TEST_SOAK=1 if it came from make soak.
func TestDaemonModel(t *testing.T) {
	t.Parallel()
	seeds, kills := len(modelWorlds()), 2
	if modelSoaks() {
		seeds, kills = 100, 10
	}
	totals := newModelTotals(t)
	for seed := range seeds {
		world := modelWorlds()[seed%len(modelWorlds())]
		world.largeFiles = modelSoaks() && seed%5 == 0
		t.Run(fmt.Sprintf("seed=%d,%s", seed, world), func(t *testing.T) {
			t.Parallel()
			m := newModel(t, world, uint64(seed), totals)
			m.play(world.script(kills).Example(seed))
			m.converge()
			m.Stop().WantExit(0)
			m.once(modelPatient).WantExit(0).WantCounts(rig.Counts{Skip: len(m.source.Files())})
		})
	}
}

// modelWorld is what varies between seeds besides the script.
type modelWorld struct {
	from, to   modelEnd
	mixedNames bool // files and directories share names, which servers on file systems cannot store
	hardLinks  bool
	largeFiles bool
}

func (w modelWorld) String() string { return fmt.Sprintf("%s-to-%s", w.from, w.to) }

func modelWorlds() []modelWorld {
	return []modelWorld{
		{from: modelDirectory, to: modelBucket},
		{from: modelDirectory, to: modelBucket, mixedNames: true},
		{from: modelDirectory, to: modelBucket, hardLinks: true},
		{from: modelDirectory, to: modelDirectory, mixedNames: true},
		{from: modelBucket, to: modelBucket},
		{from: modelNeighbour, to: modelBucket},
		{from: modelBucket, to: modelDirectory},
		{from: modelBucket, to: modelDirectory, mixedNames: true},
		{from: modelURLs, to: modelBucket},
		{from: modelURLs, to: modelDirectory, mixedNames: true},
		{from: modelPaths, to: modelBucket},
		{from: modelPaths, to: modelDirectory, mixedNames: true},
	}
}

// modelPartsFrom is the size from which a file goes as a multipart upload.
const modelPartsFrom = 2 * rig.KiB

// modelPatient is for a run that must end well, and so not take a busy machine for a stall.
const modelPatient = "stallTimeout=1m"

type model struct {
	*daemonJob
	modelWorld
	totals  *modelTotals
	network *modelNetwork
	outside *rig.Tree
	target  *rig.Tree // the destination, if that is a directory
	running bool
	victim  atomic.Pointer[rig.Process] // killed at the next write to the destination
	history []string

	publish   func(rig.Files) // brings the source in line with the tree
	published atomic.Pointer[rig.Files]

	reader   modelReader
	files    map[string]map[modelFile]bool // all that each name has stood for
	versions map[modelFile]map[string]bool // all that each of those has held
}

func newModel(t *testing.T, world modelWorld, seed uint64, totals *modelTotals, settings ...string) *model {
	m := &model{
		modelWorld: world, totals: totals, outside: rig.NewTree(t, nil), target: rig.NewTree(t, nil),
		files: map[string]map[modelFile]bool{}, versions: map[modelFile]map[string]bool{},
	}
	settings = append(settings, "deletes=mirror", "deleteDelay=0", "maxDeletes=100000", "settle=20ms", "stallTimeout="+modelStallTimeout.String(),
		fmt.Sprint("smallFileThreshold=", modelPartsFrom, "B"), "partSize=5MiB")
	if world.from != modelDirectory {
		settings = append(settings, "rescanInterval=150ms")
	}
	// The anchor keeps the guard from holding the deletion of the last file.
	m.daemonJob = newDaemonJobOn(t, world.newBucket(t), rig.Files{"anchor": "0", "a/f": "1", "a/b/g": "2", "b/f": "3"}, settings...)
	m.network = &modelNetwork{totals: totals, random: rand.New(rand.NewPCG(seed, 0)), written: func(key string) {
		m.killVictim()
		m.readObject(key)
	}}
	m.network.add(m.proxy)
	if world.mixedNames {
		m.mendFake()
	}
	if m.ends = append(m.setUpSource(), m.bucket.URL(daemonPrefix)); world.to == modelDirectory {
		m.ends[len(m.ends)-1] = m.target.Root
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

func (w modelWorld) newBucket(t *testing.T) *rig.Bucket {
	if w.mixedNames {
		return rig.NewFakeBucket(t)
	}
	return rig.NewBucket(t)
}

func (m *model) play(steps []modelStep) {
	m.network.faulty.Store(true)
	for _, step := range steps {
		m.history = append(m.history, fmt.Sprintf("%s%+v", modelClock(), step))
		m.apply(step)
		m.checkReads()
	}
}

func (m *model) apply(step modelStep) {
	switch step.op {
	case modelSleep:
		time.Sleep(time.Duration(step.number%80) * time.Millisecond)
	case modelStart:
		m.ensureRunning()
	case modelKill, modelKillAfterWrite, modelKillAtStart:
		m.kill(step)
	case modelStop:
		if m.running {
			m.AwaitOutput("started")
			m.Stop().WantExit(0)
			m.ended()
		}
	case modelOnce:
		m.runOnce()
	case modelFaults:
		m.network.faulty.Store(step.number%4 != 0)
	case modelOutage:
		if m.network.setOutage(step.number%3 == 0); step.number%3 == 0 {
			m.totals.add(modelOutages)
		}
	case modelConverge:
		m.converge()
		m.network.faulty.Store(true)
	default:
		m.changeTree(step)
		m.treeChanged()
		m.totals.add(modelChanged)
	}
}

func (m *model) treeChanged() {
	files := m.noteVersions()
	m.network.inTurn(func() {
		m.publish(files)
		m.published.Store(&files)
	})
}

func (m *model) ensureRunning() {
	if !m.running {
		m.launch()
		m.running = true
	}
	if m.Exited() {
		m.t.Fatal("the agent has ended by itself")
	}
}

func (m *model) kill(step modelStep) {
	if step.op == modelKillAtStart {
		m.apply(modelStep{op: modelStop})
	}
	if m.ensureRunning(); step.op != modelKillAtStart {
		m.AwaitOutput("started")
	}
	patience := time.Duration(step.number%100_000) * time.Microsecond
	if step.op == modelKillAfterWrite {
		m.network.setOutage(false)
		m.victim.Store(m.Process)
		patience = 500 * time.Millisecond
	}
	for deadline := time.Now().Add(patience); !m.Exited() && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	m.victim.Store(nil)
	m.Kill()
	m.Wait().WantExit(-1)
	m.totals.add(modelKills)
	m.ended()
}

func (m *model) killVictim() {
	if victim := m.victim.Swap(nil); victim != nil {
		victim.Kill()
	}
}

// ended lets the requests of an agent that has ended finish before the next one begins.
func (m *model) ended() {
	m.running = false
	rig.Eventually(m.t, "no request is under way", func() bool { return m.network.underWay.Load() == 0 })
}

func (m *model) runOnce() {
	if m.running {
		return
	}
	m.network.setOutage(false)
	var result rig.Result
	if m.network.faulty.Load() {
		result = m.once()
	} else {
		result = m.once(modelPatient).WantExit(0)
	}
	if diff := m.source.Files().Diff(m.stored()); result.Exit == 0 && diff != "" {
		m.t.Fatalf("after a run that ended well:\n%s", diff)
	}
}
