package syncer

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/store/memory"
	"sync-agent/syncer/transfer"
)

// model changes a tree at random, and syncs it to a store whose calls fail at random.
type model struct {
	*fixture
	dice   *rand.Rand
	serial int
}

func newModel(t *testing.T, seed uint64, mirror bool) *model {
	m := &model{fixture: newFixture(t, memory.New(memory.Bucket())), dice: rand.New(rand.NewPCG(seed, 0))}
	m.opts.Settings.Policy.Mirror = mirror
	m.opts.Settings.Transfer = transfer.Settings{PartSize: 8} // so that some files go in parts
	m.write("anchor", "keeps a mirror from being emptied")
	return m
}

// change draws from few names, so that they collide. No two versions have the same bytes.
func (m *model) change() {
	name := func() string { return []string{"a", "b", "a/a", "a/b", "b/a"}[m.dice.IntN(5)] }
	path := m.tree.Abs(entry.Path(name()))
	m.serial++
	unique := fmt.Sprint(m.serial, strings.Repeat("-", m.dice.IntN(20)))
	// A step that the tree's present shape does not allow changes nothing.
	switch m.dice.IntN(6) {
	case 0:
		_ = os.RemoveAll(path)
	case 1:
		_ = os.Rename(path, m.tree.Abs(entry.Path(name())))
	case 2:
		_ = os.RemoveAll(path)
		_ = os.Symlink(unique, path)
	case 3:
		_ = os.RemoveAll(path)
		_ = os.Mkdir(path, 0o755)
	default:
		_ = os.RemoveAll(path)
		_ = os.WriteFile(path, []byte(unique), 0o644)
	}
}

var errInjected = errors.New("injected")

// syncWithFaults fails writes before and after they take effect.
func (m *model) syncWithFaults() {
	var mu sync.Mutex
	dice := rand.New(rand.NewPCG(m.dice.Uint64(), 0))
	writes := []memory.Op{memory.Put, memory.Copy, memory.Move, memory.Delete, memory.PutPart, memory.Complete, memory.Flush}
	m.destination.SetHook(func(call memory.Call) error {
		mu.Lock()
		defer mu.Unlock()
		if slices.Contains(writes, call.Op) && dice.IntN(6) == 0 {
			return errInjected
		}
		return nil
	})
	defer m.destination.SetHook(nil)
	if err := m.once().Err; err != nil {
		m.t.Fatal(err)
	}
}

// wanted is the object of each file and link in the tree.
func (m *model) wanted() map[string]string {
	objects := map[string]string{}
	m.must(filepath.WalkDir(m.tree.Root, func(path string, found fs.DirEntry, err error) error {
		key := strings.TrimPrefix(path, m.tree.Root+"/")
		switch {
		case err != nil, found.IsDir():
		case found.Type() == fs.ModeSymlink:
			objects[key+entry.LinkSuffix], err = os.Readlink(path)
		default:
			var body []byte
			body, err = os.ReadFile(path)
			objects[key] = string(body)
		}
		return err
	}))
	return objects
}

func TestAMirrorComesToEqualItsSourceAfterAnyFaults(t *testing.T) {
	t.Parallel()
	for seed := range uint64(25) {
		m := newModel(t, seed, true)
		for range 8 {
			for range 3 {
				m.change()
			}
			m.syncWithFaults()
		}
		m.sync()
		got := m.destination.Files()
		// What was set aside by a move that seemed to fail has no record, and stays.
		maps.DeleteFunc(got, func(key, _ string) bool { return entry.Key(key).Reserved() })
		if want := m.wanted(); !maps.Equal(got, want) {
			t.Errorf("seed %d: the store has\n%v, want\n%v", seed, got, want)
		}
		if open := m.destination.Uploads(); len(open) > 0 {
			t.Errorf("seed %d: the uploads %v are still open", seed, open)
		}
	}
}

func TestKeepLosesBytesOnlyToANewerVersionOfTheSameFile(t *testing.T) {
	t.Parallel()
	setAside := 0
	for seed := range uint64(25) {
		m := newModel(t, seed, false)
		for range 8 {
			for range 3 {
				m.change()
			}
			before := m.destination.Files()
			m.syncWithFaults()
			after := m.destination.Files()
			for key, body := range before {
				_, stillAtKey := after[key]
				if !stillAtKey && !slices.Contains(slices.Collect(maps.Values(after)), body) {
					t.Fatalf("seed %d: the bytes of %s are nowhere", seed, key)
				}
			}
		}
		m.sync()
		stored := m.destination.Files()
		for key, body := range m.wanted() {
			if stored[key] != body {
				t.Errorf("seed %d: %s has %q, want %q", seed, key, stored[key], body)
			}
		}
		for key := range stored {
			if entry.Key(key).Reserved() {
				setAside++
			}
		}
	}
	if setAside == 0 {
		t.Error("nothing was ever set aside")
	}
}

func TestADryRunChangesNothing(t *testing.T) {
	t.Parallel()
	for seed := range uint64(10) {
		m := newModel(t, seed, seed%2 == 0)
		for range 10 {
			m.change()
		}
		m.sync()
		for range 10 {
			m.change()
		}
		m.write("new", "a file that is surely to be sent")
		m.destination.SetHook(func(call memory.Call) error {
			if !slices.Contains([]memory.Op{memory.Check, memory.FindFolding, memory.List, memory.Head, memory.Read}, call.Op) {
				t.Errorf("seed %d: a dry run calls %s on %s", seed, call.Op, call.Key)
			}
			return nil
		})
		m.opts.Settings.DryRun = true
		if counts := m.sync(); counts.OK == 0 {
			t.Errorf("seed %d: the dry run would send nothing", seed)
		}
	}
}

// The run that fails leaves two records of one object: the path's own, and one for what could not be set aside.
func TestAMirrorDeletesAnObjectThatHasTwoRecords(t *testing.T) {
	t.Parallel()
	for range 10 {
		m := newModel(t, 0, true)
		m.must(os.Symlink("target", m.tree.Abs("a")))
		m.sync()
		m.must(os.Remove(m.tree.Abs("a")))
		m.write("a", "now a file")
		m.destination.SetHook(func(call memory.Call) error {
			if slices.Contains([]memory.Op{memory.Move, memory.Flush, memory.Delete}, call.Op) {
				return errInjected
			}
			return nil
		})
		m.once()
		m.destination.SetHook(nil)
		m.must(os.Remove(m.tree.Abs("a")))
		m.sync()
		if got, want := m.destination.Files(), m.wanted(); !maps.Equal(got, want) {
			t.Fatalf("the store has %v, want %v", got, want)
		}
	}
}

func TestAMarkerWhoseReplyWasLostIsRecordedAsAFolder(t *testing.T) {
	t.Parallel()
	m := newModel(t, 0, true)
	m.sync()
	m.must(os.Mkdir(m.tree.Abs("a"), 0o700))
	m.destination.SetHook(func(call memory.Call) error {
		if call.Op == memory.Put && call.Done || call.Op == memory.Delete {
			return errInjected
		}
		return nil
	})
	m.once()
	m.must(os.Remove(m.tree.Abs("a")))
	m.once()
	record, err := m.opts.State.Lookup("a/")
	m.must(err)
	if record == nil || record.Kind != entry.Dir {
		t.Errorf("the marker's record is %+v, want a folder's", record)
	}
}
