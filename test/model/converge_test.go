package model

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sync-agent/test/rig"
)

// converge asks for no scan, unless writes through hard links may have left a name without an event.
func (m *model) converge() {
	m.restLog()
	m.network.faulty.Store(false)
	m.network.setOutage(false)
	m.ensureRunning()
	if m.world.deletes != "" {
		m.convergeToRestore()
		return
	}
	if m.world.hardLinks {
		m.job.AwaitIdle()
		m.job.Run("rescan").WantExit(0)
	}
	var problems string
	defer func() {
		if problems != "" {
			m.t.Logf("what is wrong:\n%s", problems)
		}
	}()
	m.job.Daemon.Eventually("the destination equals the tree", func() bool {
		problems = m.unfinished()
		if problems == "" {
			problems = m.differences()
		}
		return problems == ""
	})
	m.checkReads()
}

// unfinished describes the work that the agent has left, or is "" if it has none.
func (m *model) unfinished() string {
	if m.world.from == urlsEnd { // each scan queues all of them, so the job is hardly ever idle
		if output, err := m.job.Agent.Command("status", "--wait").CombinedOutput(); err != nil {
			return fmt.Sprintf("%v: %s", err, output)
		}
		return ""
	}
	s := m.job.Status()
	polling := m.world.from != directoryEnd && s.State == "scanning" // as it mostly is, on a busy machine
	atRest := s.Run.Daemon && (s.State == "idle" || polling)
	if !atRest || s.Backlog+s.Failed+s.Orphans > 0 {
		return fmt.Sprintf("%+v", s)
	}
	return ""
}

// stored reads the destination. A directory's temporary files are included, so that a leftover shows.
func (m *model) stored() rig.Files {
	if m.world.to == bucketEnd {
		return m.job.Bucket.Files(rig.Prefix)
	}
	files, err := m.target.Read()
	if err != nil { // the agent is at work in it
		return rig.Files{err.Error(): ""}
	}
	return files
}

// differences describes how the destination departs from the tree, or is "" if it does not.
func (m *model) differences() string {
	if diff := m.job.Source.Files().Diff(m.stored()); diff != "" {
		return diff
	}
	open := m.job.Bucket.Uploads()
	switch {
	case len(open) > 0:
		return fmt.Sprint("uploads are left open: ", open)
	case m.world.from != directoryEnd:
		return ""
	case m.world.to == directoryEnd:
		return modesOf(m.job.Source).Diff(modesOf(m.target))
	}
	return m.objectDifferences()
}

// modesOf maps the names of files and directories to their modes.
func modesOf(tree *rig.Tree) rig.Files {
	modes := rig.Files{}
	_ = filepath.Walk(tree.Root, func(path string, info fs.FileInfo, err error) error {
		if name := strings.TrimPrefix(path, tree.Root); err == nil && !rig.IsReserved(name+"/") {
			modes[name] = info.Mode().String()
		}
		return nil // what has gone meanwhile shows as missing
	})
	return modes
}

// objectDifferences compares modes and markers.
func (m *model) objectDifferences() string {
	var problems []string
	markers := m.job.Bucket.Markers(rig.Prefix)
	m.job.Must(filepath.Walk(m.job.Source.Root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == m.job.Source.Root || info.Mode().Type() == fs.ModeSymlink {
			return err
		}
		name := strings.TrimPrefix(path, m.job.Source.Root+"/")
		if info.IsDir() {
			name += "/"
			if !m.world.mixedNames {
				return nil // servers on file systems make up and drop markers
			}
			if !slices.Contains(markers, name) {
				if inside, _ := os.ReadDir(path); len(inside) == 0 || info.Mode().Perm() != 0o755 {
					problems = append(problems, name+" has no marker")
				}
				return nil
			}
			markers = slices.DeleteFunc(markers, func(marker string) bool { return marker == name })
		}
		mode, _ := strconv.ParseUint(m.head(rig.Key(name)).Metadata["mode"], 8, 32) // a missing one shows as 0
		if fs.FileMode(mode).Perm() != info.Mode().Perm() {
			problems = append(problems, fmt.Sprintf("%s has mode %o, want %o", name, mode, info.Mode().Perm()))
		}
		return nil
	}))
	if m.world.mixedNames && len(markers) > 0 {
		problems = append(problems, fmt.Sprint("markers of no directory: ", markers))
	}
	return strings.Join(problems, "\n")
}
