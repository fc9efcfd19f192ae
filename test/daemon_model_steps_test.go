package test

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

type modelOp string

const (
	modelWrite      modelOp = "write"
	modelRewrite    modelOp = "rewrite, keeping size and mtime"
	modelAppend     modelOp = "append"
	modelSave       modelOp = "save atomically"
	modelSymlink    modelOp = "symlink"
	modelHardLink   modelOp = "hard link"
	modelChmod      modelOp = "chmod"
	modelRename     modelOp = "rename"
	modelRemove     modelOp = "remove"
	modelMakeDir    modelOp = "make directory"
	modelChmodDir   modelOp = "chmod directory"
	modelRenameDir  modelOp = "rename directory"
	modelSwapDirs   modelOp = "swap directories"
	modelSwapOutDir modelOp = "swap directory with one outside"
	modelRemoveDir  modelOp = "remove directory"

	modelSleep          modelOp = "sleep"
	modelStart          modelOp = "start"
	modelStop           modelOp = "stop"
	modelKill           modelOp = "kill"
	modelKillAfterWrite modelOp = "kill between a write and its reply"
	modelKillAtStart    modelOp = "kill while it starts"
	modelOnce           modelOp = "one-off run"
	modelFaults         modelOp = "faults"
	modelOutage         modelOp = "outage"
	modelConverge       modelOp = "converge"
)

var (
	modelChanges = []modelOp{
		modelWrite, modelWrite, modelWrite, modelRewrite, modelAppend, modelSave, modelSymlink, modelHardLink, modelChmod, modelRename,
		modelRename, modelRemove, modelMakeDir, modelChmodDir, modelRenameDir, modelRenameDir, modelSwapDirs, modelSwapOutDir, modelRemoveDir,
	}
	modelWhileRunning = slices.Concat(modelChanges, modelChanges, slices.Repeat([]modelOp{modelSleep}, 14),
		[]modelOp{modelFaults, modelFaults, modelOutage, modelStop, modelStart, modelStart, modelStart})
	modelWaysToKill   = []modelOp{modelKill, modelKill, modelKillAfterWrite, modelKillAfterWrite, modelKillAtStart}
	modelWhileStopped = slices.Concat(modelChanges, slices.Repeat([]modelOp{modelOnce}, 4))
)

type modelStep struct {
	op                             modelOp
	file, otherFile, dir, otherDir string
	number                         uint64
}

func (w modelWorld) step(ops []modelOp) *rapid.Generator[modelStep] {
	dirs := []string{"a", "b", "a/b", "b/a"}
	files := []string{"f", "a/f", "b/f", "a/g", "a/b/g", "a/b/f", "b/a/f"}
	if w.mixedNames {
		dirs, files = append(dirs, "a/f"), append(files, "b", "a/b")
	}
	return rapid.Custom(func(t *rapid.T) modelStep {
		// rapid favours the first of a list, and here all should be as likely.
		halves := rapid.SliceOfN(rapid.Uint64(), 4, 4).Draw(t, "choices")
		random := rand.New(rand.NewPCG(halves[0]<<32^halves[1], halves[2]<<32^halves[3]))
		pick := func(names []string) string { return names[random.IntN(len(names))] }
		return modelStep{
			op: ops[random.IntN(len(ops))], number: random.Uint64N(1e6),
			file: pick(files), otherFile: pick(files), dir: pick(dirs), otherDir: pick(dirs),
		}
	})
}

// script has the given number of kills, each after a run of other steps.
func (w modelWorld) script(kills int) *rapid.Generator[[]modelStep] {
	return rapid.Custom(func(t *rapid.T) (steps []modelStep) {
		for range kills {
			steps = append(steps, rapid.SliceOfN(w.step(modelWhileRunning), 15, 30).Draw(t, "running")...)
			steps = append(steps, w.step([]modelOp{modelWrite}).Draw(t, "last change"))
			steps = append(steps, w.step(modelWaysToKill).Draw(t, "kill"))
			steps = append(steps, rapid.SliceOfN(w.step(modelWhileStopped), 0, 6).Draw(t, "stopped")...)
			steps = append(steps, modelStep{op: modelStart})
			steps = append(steps, w.step([]modelOp{modelSleep, modelConverge}).Draw(t, "restarted"))
		}
		return steps
	})
}

// changeTree ignores errors: a step that does not fit the tree changes nothing, and the tree is the model.
// Links lead nowhere, so no step gets through one.
func (m *model) changeTree(step modelStep) {
	file, dir := m.source.Path(step.file), m.source.Path(step.dir)
	content := rig.Random(step.number, []int{0, 10, 10, 10, 3 * rig.KiB}[step.number%5]) // the last goes as a multipart upload
	switch step.op {
	case modelWrite:
		m.makeRoom(filepath.Dir(file), fs.ModeDir)
		m.makeRoom(file, 0)
		m.edit(file, os.O_CREATE, func(f *os.File, _ fs.FileInfo) {
			_, _ = f.WriteString(content)
			m.noteVersions()
			_ = f.Truncate(int64(len(content)))
		})
	case modelRewrite:
		m.edit(file, 0, func(f *os.File, before fs.FileInfo) {
			_, _ = f.WriteString(rig.Random(step.number, int(min(before.Size(), 10))))
			_ = os.Chtimes(file, time.Time{}, before.ModTime())
		})
	case modelAppend:
		m.edit(file, os.O_APPEND, func(f *os.File, _ fs.FileInfo) { _, _ = f.WriteString("+") })
	case modelSave:
		if m.largeFiles {
			content = rig.Random(step.number, 5*rig.MiB+100)
		}
		m.outside.Write(rig.Files{"draft": content})
		_ = os.Rename(m.outside.Path("draft"), file)
	case modelSymlink:
		_ = os.RemoveAll(file)
		_ = os.Symlink("nowhere/"+strings.ReplaceAll(step.otherFile, "/", "-"), file)
	case modelHardLink:
		if m.hardLinks {
			_ = os.Link(file, m.source.Path(step.otherFile))
		}
	case modelChmod:
		_ = os.Chmod(file, []fs.FileMode{0o700, 0o744}[step.number%2])
	case modelRename:
		_ = unix.Rename(file, m.source.Path(step.otherFile))
	case modelRemove:
		_ = os.Remove(file)
	case modelMakeDir:
		m.makeRoom(dir, fs.ModeDir)
	case modelChmodDir:
		_ = os.Chmod(dir, []fs.FileMode{0o700, 0o755}[step.number%2])
	case modelRenameDir:
		_ = unix.Rename(dir, m.source.Path(step.otherDir))
	case modelSwapDirs:
		_ = unix.Renameat2(unix.AT_FDCWD, dir, unix.AT_FDCWD, m.source.Path(step.otherDir), unix.RENAME_EXCHANGE)
	case modelSwapOutDir:
		_ = os.Mkdir(m.outside.Path("dir"), 0o755)
		_ = unix.Renameat2(unix.AT_FDCWD, dir, unix.AT_FDCWD, m.outside.Path("dir"), unix.RENAME_EXCHANGE)
	case modelRemoveDir:
		_ = os.RemoveAll(dir)
	default:
		m.t.Fatalf("no such step: %s", step.op)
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
	m.must(err)
	change(file, before)
}
