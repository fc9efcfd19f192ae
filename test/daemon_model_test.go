package test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"sync-agent/test/rig"
)

// The model is the tree itself. A script changes it at random, among so few names that changes
// collide, while the agent is killed and the server fails. Whenever it is left in peace the bucket
// must come to equal the tree, and no key may ever hold what no file at its path ever did.
//
// Scripts come from fixed seeds and are not shrunk, since a failure depends on timing too.
// Repeat one with -run 'Model/seed=7$' -count 20, and with TEST_SOAK=1 if it came from make soak.
func TestDaemonModel(t *testing.T) {
	t.Parallel()
	seeds, kills := 4, 4
	soak := os.Getenv("TEST_SOAK") == "1"
	if soak {
		seeds, kills = 100, 10
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			world := modelWorld{mixedNames: seed%2 == 1, hardLinks: seed%4 == 2, largeFiles: soak && seed%5 == 0}
			m := newModel(t, world, uint64(seed))
			for _, step := range world.script(kills).Example(seed) {
				m.history = append(m.history, fmt.Sprintf("%s %+v", time.Now().Format("05.000"), step))
				m.apply(step)
				m.noteVersions()
			}
			m.converge()
			m.Stop().WantExit(0)
			m.once().WantExit(0).WantCounts(rig.Counts{Skip: len(m.source.Files())})
		})
	}
}

type model struct {
	*daemonJob
	modelWorld
	server   *modelServer
	outside  *rig.Tree
	running  bool
	history  []string
	inodes   map[string]map[uint64]bool // all that each name has stood for
	versions map[uint64][]string        // all that each of those has held
}

func newModel(t *testing.T, world modelWorld, seed uint64) *model {
	newBucket := rig.NewBucket
	if world.mixedNames {
		newBucket = rig.NewFakeBucket
	}
	// The anchor keeps the guard from holding the deletion of the last file.
	j := newDaemonJobOn(t, newBucket(t), rig.Files{"anchor": "0", "a/f": "1", "a/b/g": "2", "b/f": "3"},
		"deletes=mirror", "deleteDelay=0", "maxDeletes=100000", "settle=20ms", "smallFileThreshold=2KiB", "partSize=5MiB")
	m := &model{daemonJob: j, modelWorld: world, server: newModelServer(j, seed), outside: rig.NewTree(t, nil)}
	m.inodes, m.versions = map[string]map[uint64]bool{}, map[uint64][]string{}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the steps:\n%s\nthe requests:\n%s", strings.Join(m.history, "\n"), m.server.log())
		}
	})
	if world.mixedNames {
		m.server.mendFake()
	}
	m.noteVersions()
	m.ensureRunning()
	return m
}

func (m *model) apply(step modelStep) {
	switch step.op {
	case modelSleep:
		time.Sleep(time.Duration(step.number%80) * time.Millisecond)
	case modelStart:
		m.ensureRunning()
	case modelKill, modelKillAfterWrite:
		m.kill(step)
	case modelStop:
		if m.running {
			m.AwaitOutput("started")
			m.Stop().WantExit(0)
			m.running = false
			m.server.awaitQuiet()
		}
	case modelOnce:
		m.runOnce()
	case modelFaults:
		m.server.faulty.Store(step.number%3 != 0)
	case modelOutage:
		m.proxy.SetOutage(step.number%2 == 0)
	case modelConverge:
		m.converge()
	default:
		m.changeTree(step)
	}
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
	m.ensureRunning()
	m.AwaitOutput("started")
	patience := time.Duration(step.number%60) * time.Millisecond
	if step.op == modelKillAfterWrite {
		m.server.victim.Store(m.Process)
		patience = 300 * time.Millisecond
	}
	for deadline := time.Now().Add(patience); !m.Exited() && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	m.server.victim.Store(nil)
	m.Kill()
	m.Wait().WantExit(-1)
	m.running = false
	m.server.awaitQuiet()
}

func (m *model) runOnce() {
	if m.running {
		return
	}
	m.proxy.SetOutage(false)
	result := m.once()
	if result.Exit == 0 {
		m.bucket.WantTree(daemonPrefix, m.source)
	} else if !m.server.faulty.Load() {
		result.WantExit(0)
	}
}

// converge asks for no scan, unless writes through hard links may have left a name without an event.
func (m *model) converge() {
	m.server.faulty.Store(false)
	m.proxy.SetOutage(false)
	m.ensureRunning()
	if m.hardLinks {
		m.awaitIdle()
		m.command("rescan").WantExit(0)
	}
	var flaws string
	defer func() {
		if flaws != "" {
			m.t.Logf("what is wrong:\n%s", flaws)
		}
	}()
	m.Eventually("the bucket equals the tree", func() bool {
		if s := m.status(); s.State != "idle" || !s.Run.Daemon || s.Backlog+s.Failed+s.Orphans > 0 {
			flaws = fmt.Sprintf("%+v", s)
		} else {
			flaws = m.flaws()
		}
		return flaws == ""
	})
	for _, object := range m.server.takeStored() {
		if !m.held(object) {
			m.t.Fatalf("%s once held %d bytes that were no version of its file", object.name, len(object.content))
		}
	}
}

// held counts all versions of each file that the name has stood for, since an open file may move and
// change before it is read. One that grew meanwhile is sent up to a length that it had.
func (m *model) held(object modelObject) bool {
	for inode := range m.inodes[object.name] {
		versions := m.versions[inode]
		if slices.ContainsFunc(versions, func(version string) bool { return strings.HasPrefix(version, object.content) }) &&
			slices.ContainsFunc(versions, func(version string) bool { return len(version) == len(object.content) }) {
			return true
		}
	}
	return false
}

func (m *model) flaws() string {
	if diff := m.source.Files().Diff(m.bucket.Files(daemonPrefix)); diff != "" {
		return diff
	}
	if open := m.bucket.Uploads(); len(open) > 0 {
		return fmt.Sprint("uploads are left open: ", open)
	}
	var flaws []string
	markers := m.bucket.Markers(daemonPrefix)
	m.must(filepath.Walk(m.source.Root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == m.source.Root || info.Mode().Type() == fs.ModeSymlink {
			return err
		}
		name := strings.TrimPrefix(path, m.source.Root+"/")
		if info.IsDir() {
			if name += "/"; !m.mixedNames {
				return nil // servers on file systems make up and drop markers
			}
			if !slices.Contains(markers, name) {
				if inside, _ := os.ReadDir(path); len(inside) == 0 || info.Mode().Perm() != 0o755 {
					flaws = append(flaws, name+" has no marker")
				}
				return nil
			}
			markers = slices.DeleteFunc(markers, func(marker string) bool { return marker == name })
		}
		if mode, _ := strconv.ParseUint(m.server.head(daemonKey(name)).Metadata["mode"], 8, 32); fs.FileMode(mode).Perm() != info.Mode().Perm() {
			flaws = append(flaws, fmt.Sprintf("%s has mode %o, want %o", name, mode, info.Mode().Perm()))
		}
		return nil
	}))
	if m.mixedNames && len(markers) > 0 {
		flaws = append(flaws, fmt.Sprint("markers of no directory: ", markers))
	}
	return strings.Join(flaws, "\n")
}

func (m *model) noteVersions() {
	for name, content := range m.source.Files() {
		var stat unix.Stat_t
		m.must(unix.Lstat(m.source.Path(strings.TrimSuffix(name, rig.LinkSuffix)), &stat))
		if m.inodes[name] == nil {
			m.inodes[name] = map[uint64]bool{}
		}
		m.inodes[name][stat.Ino] = true
		if !slices.Contains(m.versions[stat.Ino], content) {
			m.versions[stat.Ino] = append(m.versions[stat.Ino], content)
		}
	}
}

// script has the given number of kills, each after a run of other steps.
func (w modelWorld) script(kills int) *rapid.Generator[[]modelStep] {
	return rapid.Custom(func(t *rapid.T) (steps []modelStep) {
		for range kills {
			steps = append(steps, rapid.SliceOfN(w.step(modelWhileRunning), 15, 30).Draw(t, "running")...)
			steps = append(steps, w.step([]modelOp{modelWrite}).Draw(t, "last change"))
			steps = append(steps, w.step([]modelOp{modelKillAfterWrite, modelKill}).Draw(t, "kill"))
			steps = append(steps, rapid.SliceOfN(w.step(modelWhileStopped), 0, 6).Draw(t, "stopped")...)
			steps = append(steps, modelStep{op: modelStart})
			steps = append(steps, w.step([]modelOp{modelSleep, modelConverge}).Draw(t, "restarted"))
		}
		return steps
	})
}
