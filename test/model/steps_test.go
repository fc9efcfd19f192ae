package model

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"sync-agent/test/rig"
)

type operation string

const (
	opWrite      operation = "write"
	opRewrite    operation = "rewrite, keeping size and mtime"
	opAppend     operation = "append"
	opSave       operation = "save atomically"
	opSymlink    operation = "symlink"
	opHardLink   operation = "hard link"
	opChmod      operation = "chmod"
	opRename     operation = "rename"
	opRemove     operation = "remove"
	opMakeDir    operation = "make directory"
	opChmodDir   operation = "chmod directory"
	opRenameDir  operation = "rename directory"
	opSwapDirs   operation = "swap directories"
	opSwapOutDir operation = "swap directory with one outside"
	opRemoveDir  operation = "remove directory"

	opSleep          operation = "sleep"
	opStart          operation = "start"
	opStop           operation = "stop"
	opKill           operation = "kill"
	opKillAfterWrite operation = "kill between a write and its reply"
	opKillAtStart    operation = "kill while it starts"
	opOnce           operation = "one-off run"
	opFaults         operation = "faults"
	opOutage         operation = "outage"
	opFreeze         operation = "freeze or thaw the servers"
	opReload         operation = "reload"
	opStallReader    operation = "stall the reader of the output"
	opConverge       operation = "converge"
)

var (
	changes = []operation{
		opWrite, opWrite, opWrite, opRewrite, opAppend, opSave, opSymlink, opHardLink, opChmod, opRename,
		opRename, opRemove, opMakeDir, opChmodDir, opRenameDir, opRenameDir, opSwapDirs, opSwapOutDir, opRemoveDir,
	}
	whileRunning = slices.Concat(changes, changes, slices.Repeat([]operation{opSleep}, 14),
		[]operation{opFaults, opFaults, opOutage, opFreeze, opReload, opStallReader, opStop, opStart, opStart, opStart})
	waysToKill   = []operation{opKill, opKill, opKillAfterWrite, opKillAfterWrite, opKillAtStart}
	whileStopped = slices.Concat(changes, slices.Repeat([]operation{opOnce}, 4))
)

type step struct {
	op                             operation
	file, otherFile, dir, otherDir string
	number                         uint64
}

func (w world) randomStep(ops []operation) *rapid.Generator[step] {
	dirs := []string{"a", "b", "a/b", "b/a"}
	files := []string{"f", "a/f", "b/f", "a/g", "a/b/g", "a/b/f", "b/a/f"}
	if w.mixedNames {
		dirs = append(dirs, "a/f")
		files = append(files, "b", "a/b")
	}
	return rapid.Custom(func(t *rapid.T) step {
		// rapid favours the first items of a list, so it only seeds a generator that picks evenly.
		halves := rapid.SliceOfN(rapid.Uint64(), 4, 4).Draw(t, "choices")
		random := rand.New(rand.NewPCG(halves[0]<<32^halves[1], halves[2]<<32^halves[3]))
		pick := func(names []string) string { return names[random.IntN(len(names))] }
		return step{
			op: ops[random.IntN(len(ops))], number: random.Uint64N(1e6),
			file: pick(files), otherFile: pick(files), dir: pick(dirs), otherDir: pick(dirs),
		}
	})
}

// script has the given number of kills, each after a run of other steps.
func (w world) script(kills int) *rapid.Generator[[]step] {
	return rapid.Custom(func(t *rapid.T) (steps []step) {
		for range kills {
			steps = append(steps, rapid.SliceOfN(w.randomStep(whileRunning), 15, 30).Draw(t, "running")...)
			steps = append(steps, w.randomStep([]operation{opWrite}).Draw(t, "last change"))
			steps = append(steps, w.randomStep(waysToKill).Draw(t, "kill"))
			steps = append(steps, rapid.SliceOfN(w.randomStep(whileStopped), 0, 6).Draw(t, "stopped")...)
			steps = append(steps, step{op: opStart})
			steps = append(steps, w.randomStep([]operation{opSleep, opConverge}).Draw(t, "restarted"))
		}
		return steps
	})
}

// changeTree ignores errors: a step that does not fit the tree changes nothing, and the tree is the model.
// Links lead nowhere, so no step gets through one.
func (m *model) changeTree(s step) {
	file := m.job.Source.Path(s.file)
	dir := m.job.Source.Path(s.dir)
	content := rig.Random(s.number, []int{0, 10, 10, 10, 3 * rig.KiB}[s.number%5]) // the last goes as a multipart upload
	switch s.op {
	case opWrite:
		m.makeRoom(filepath.Dir(file), fs.ModeDir)
		m.makeRoom(file, 0)
		m.edit(file, os.O_CREATE, func(f *os.File, _ fs.FileInfo) {
			_, _ = f.WriteString(content)
			m.noteVersions()
			_ = f.Truncate(int64(len(content)))
		})
	case opRewrite:
		m.edit(file, 0, func(f *os.File, before fs.FileInfo) {
			_, _ = f.WriteString(rig.Random(s.number, int(min(before.Size(), 10))))
			_ = os.Chtimes(file, time.Time{}, before.ModTime())
		})
	case opAppend:
		m.edit(file, os.O_APPEND, func(f *os.File, _ fs.FileInfo) { _, _ = f.WriteString("+") })
	case opSave:
		if m.world.largeFiles {
			content = rig.Random(s.number, 5*rig.MiB+100)
		}
		m.outside.Write(rig.Files{"draft": content})
		_ = os.Rename(m.outside.Path("draft"), file)
	case opSymlink:
		_ = os.RemoveAll(file)
		_ = os.Symlink("nowhere/"+strings.ReplaceAll(s.otherFile, "/", "-"), file)
	case opHardLink:
		if m.world.hardLinks {
			_ = os.Link(file, m.job.Source.Path(s.otherFile))
		}
	case opChmod:
		_ = os.Chmod(file, []fs.FileMode{0o700, 0o744}[s.number%2])
	case opRename:
		_ = unix.Rename(file, m.job.Source.Path(s.otherFile))
	case opRemove:
		_ = os.Remove(file)
	case opMakeDir:
		m.makeRoom(dir, fs.ModeDir)
	case opChmodDir:
		_ = os.Chmod(dir, []fs.FileMode{0o700, 0o755}[s.number%2])
	case opRenameDir:
		_ = unix.Rename(dir, m.job.Source.Path(s.otherDir))
	case opSwapDirs:
		_ = rig.Swap(dir, m.job.Source.Path(s.otherDir))
	case opSwapOutDir:
		_ = os.Mkdir(m.outside.Path("dir"), 0o755)
		_ = rig.Swap(dir, m.outside.Path("dir"))
	case opRemoveDir:
		_ = os.RemoveAll(dir)
	default:
		m.t.Fatalf("no such step: %s", s.op)
	}
}

// makeRoom removes what has another type at path, and makes it if it is to be a directory.
func (m *model) makeRoom(path string, fileType fs.FileMode) {
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() != fileType {
		_ = os.RemoveAll(path)
	}
	if fileType == fs.ModeDir {
		_ = os.MkdirAll(path, 0o755)
	}
}

func (m *model) edit(path string, flags int, change func(*os.File, fs.FileInfo)) {
	file, err := os.OpenFile(path, os.O_WRONLY|unix.O_NOFOLLOW|flags, 0o644)
	if err != nil {
		return
	}
	defer file.Close()
	m.noteVersions() // it may be new, and so empty
	before, err := file.Stat()
	m.job.Must(err)
	change(file, before)
}
