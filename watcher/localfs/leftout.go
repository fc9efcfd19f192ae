package localfs

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"sync-agent/state/entry"
)

// LeftOut is what lies at a path that a scan passes over.
type LeftOut struct {
	// Type is the path's own, as in a mode. It is zero if that is not known.
	Type         uint32
	Files, Bytes int64
	// Partial says that some of it could not be read, is on another file system, or came after the most names.
	Partial bool
	Names   int64 // that were looked at
}

// IsSpecial reports whether the path is known to be a device, a socket or a pipe.
func (l LeftOut) IsSpecial() bool {
	return !slices.Contains([]uint32{0, entry.ModeFile, entry.ModeDir, entry.ModeLink}, l.Type)
}

// MeasureLeftOut looks at no more than that many names. It opens no file, follows
// no link and enters no other file system, which may have been excluded because it hangs.
func (t *Tree) MeasureLeftOut(ctx context.Context, path entry.Path, mostNames int64) LeftOut {
	abs := t.readAt(path.Bare())
	m := &measurement{ctx: ctx, tree: t, mount: RemoteAt(filepath.Dir(abs)), mostNames: mostNames}
	parent, err := m.open(filepath.Dir(abs), forLookup)
	if err != nil {
		return LeftOut{Partial: true}
	}
	defer m.mount.close(parent, false, t.Patience)
	m.found.Type = m.add(parent, filepath.Base(abs))
	return m.found
}

type measurement struct {
	ctx       context.Context
	tree      *Tree
	mount     *RemoteMount
	mostNames int64
	found     LeftOut
}

func (m *measurement) open(abs string, why purpose) (*os.File, error) {
	open := func() (*os.File, error) { return openPlain(abs, why) }
	return acquire(m.mount, m.tree.Patience, open, func(late *os.File) { late.Close() })
}

func (m *measurement) isOver() bool { return m.found.Names >= m.mostNames || m.ctx.Err() != nil }

// add counts a name, and all below it.
func (m *measurement) add(dir *os.File, name string) (fileType uint32) {
	abs := filepath.Join(dir.Name(), name)
	if m.isOver() || RemoteAt(abs) != m.mount {
		m.found.Partial = true
		return 0
	}
	m.found.Names++
	st, err := Ask(m.mount, m.tree.Patience, func() (stat, error) { return statAt(dir, name) })
	switch {
	case err != nil:
		m.found.Partial = true
		return 0
	case !st.is(entry.ModeDir):
		m.found.Files++
		m.found.Bytes += st.size
	case !m.addContents(dir, abs, st.device):
		m.found.Partial = true
	}
	return st.mode & entry.ModeType
}

func (m *measurement) addContents(parent *os.File, abs string, device uint64) (whole bool) {
	patience := m.tree.Patience
	above, err := Ask(m.mount, patience, func() (stat, error) { return statOf(parent) })
	if err != nil || above.device != device {
		return false
	}
	dir, err := m.open(abs, forListing)
	if err != nil {
		return false
	}
	defer m.mount.close(dir, false, patience)
	for !m.isOver() {
		names, err := Ask(m.mount, patience, func() ([]string, error) { return dir.Readdirnames(batchSize) })
		if err != nil {
			return errors.Is(err, io.EOF)
		}
		for _, name := range names {
			m.add(dir, name)
		}
	}
	return false
}
