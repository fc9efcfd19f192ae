package fusefs

import (
	"fmt"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"sync-agent/state/entry"
)

const rootID = 1

// inodeNumber is the same for a path in every mount.
func inodeNumber(path entry.Path) uint64 { return xxh3.HashString(string(path)) | 1 }

// inodeNumberOf is the same for all the live names of one version of a file, so that tar and du know them for one.
func inodeNumberOf(node *Node) uint64 {
	if linkCount(node) == 1 || node.IsGone() || node.Inode == 0 {
		return inodeNumber(node.Path)
	}
	// No path begins with a NUL. The times tell apart the files of different volumes.
	moment := momentFolderOf(node.Path)
	return inodeNumber(entry.Path(fmt.Sprint("\x00", node.Inode, node.ChangeTime, node.ModTime, node.Size)) + moment)
}

func parentInodeNumber(dir entry.Path) uint64 {
	if dir.Parent() == historyMark {
		return inodeNumber(entry.Root)
	}
	return inodeNumber(dir.Parent())
}

// linkCount is 1 for a directory, which tells find that it cannot count subdirectories.
func linkCount(node *Node) uint32 {
	if node.Path.IsDir() {
		return 1
	}
	return max(node.Links, 1)
}

// inodes holds what the kernel refers to by number. The kernel keeps an inode
// until memory runs short, so a walk of a large tree would fill this table: past
// a limit, it is asked to forget the oldest.
type inodes struct {
	limit     int
	overLimit chan struct{}

	mu        sync.Mutex
	byID      map[uint64]*inode
	byPath    map[entry.Path]*inode // the latest version
	lastID    uint64
	weight    int    // of all the inodes
	clock     uint64 // counts lookups, each by its weight
	signalled uint64 // the clock when overLimit was last signalled
}

type inode struct {
	id      uint64
	node    *Node
	lookups uint64
	used    uint64 // the clock at the last lookup
	opened  int
	// verifier is shared by all who have the file open, as the kernel's cache is.
	verifier *verifier
	// cachesUnchecked is set if the kernel may have bytes of parts that have not passed a check.
	cachesUnchecked bool
}

// weightOf counts a large file as several inodes, for the memory that its digests take.
func weightOf(node *Node) int {
	const digestsPerInode = 32
	return 1 + len(node.Parts)/digestsPerInode
}

func newInodes(root *Node, limit int) *inodes {
	top := &inode{id: rootID, node: root, lookups: 1}
	return &inodes{
		limit: limit, overLimit: make(chan struct{}, 1), lastID: rootID,
		byID: map[uint64]*inode{rootID: top}, byPath: map[entry.Path]*inode{entry.Root: top},
	}
}

// remember counts one lookup of a node, and returns its number.
func (t *inodes) remember(node *Node) uint64 {
	kept := *node // a copy, or the whole page that it may lie in would stay in memory
	t.mu.Lock()
	defer t.mu.Unlock()
	in := t.byPath[node.Path]
	if in == nil || needsNewInode(in.node, node) {
		t.lastID++
		in = &inode{id: t.lastID}
		t.byID[in.id] = in
		t.byPath[node.Path] = in
		t.weight += weightOf(node)
	}
	t.clock += uint64(weightOf(node))
	in.node = &kept
	in.lookups++
	in.used = t.clock
	t.signalIfOverLimit()
	return in.id
}

// needsNewInode is true for another version of a file, so that the page cache cannot mix the two.
func needsNewInode(old, current *Node) bool {
	isSame := old.version() == current.version() && old.Kind == current.Kind && slices.Equal(old.Parts, current.Parts)
	return !current.Path.IsDir() && !isSame
}

// signalIfOverLimit leaves some lookups between signals, since the kernel may keep what it is asked to forget.
func (t *inodes) signalIfOverLimit() {
	if t.weight <= t.limit || t.clock-t.signalled <= uint64(t.limit/4) {
		return
	}
	t.signalled = t.clock
	select {
	case t.overLimit <- struct{}{}:
	default:
	}
}

func (t *inodes) forget(id, lookups uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	in := t.byID[id]
	if in == nil || id == rootID {
		return
	}
	in.lookups -= lookups
	if in.lookups > 0 {
		return
	}
	delete(t.byID, id)
	t.weight -= weightOf(in.node)
	if t.byPath[in.node.Path] == in {
		delete(t.byPath, in.node.Path)
	}
}

// node is never nil for a number that the kernel holds.
func (t *inodes) node(id uint64) *Node {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byID[id].node
}

func (t *inodes) update(id uint64, node *Node) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byID[id].node = node
}

// open also says whether the kernel may keep what it has cached of the file. A new verifier would never see those bytes.
func (t *inodes) open(id uint64) (shared *verifier, keepsCache bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	in := t.byID[id]
	in.opened++
	if in.opened > 1 {
		return in.verifier, true
	}
	in.verifier = newVerifier(&in.node.Record)
	return in.verifier, !in.cachesUnchecked
}

func (t *inodes) close(id uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	in := t.byID[id]
	if in == nil {
		return // the kernel may forget a file before it tells of the close
	}
	in.opened--
	if in.opened == 0 {
		in.cachesUnchecked = !in.verifier.allPassed()
		in.verifier = nil
	}
}

// dirID returns zero if the kernel does not hold the directory.
func (t *inodes) dirID(dir entry.Path) uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if in := t.byPath[dir]; in != nil {
		return in.id
	}
	return 0
}

// oldest returns the files and directories that the kernel should forget.
func (t *inodes) oldest() (files []*Node, dirs []uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, in := range t.byPath {
		recent := t.clock-in.used < uint64(t.limit*3/4)
		if recent || in.opened > 0 || in.id == rootID {
			continue
		}
		if in.node.Path.IsDir() {
			dirs = append(dirs, in.id)
		} else {
			files = append(files, in.node)
		}
	}
	return files, dirs
}
