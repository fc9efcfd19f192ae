// Package links tests hard links, the times of directories, and the agent's own temporary names.
package links

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// link gives a file more names, and makes their folders.
func link(t *testing.T, tree *rig.Tree, file string, names ...string) {
	t.Helper()
	for _, name := range names {
		rig.Must(t, os.MkdirAll(filepath.Dir(tree.Path(name)), 0o755))
		rig.Must(t, os.Link(tree.Path(file), tree.Path(name)))
	}
}

// numbered returns names in several folders.
func numbered(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprintf("d%d/name%d", i%7, i))
	}
	return names
}

func sameFile(t *testing.T, tree *rig.Tree, a, b string) bool {
	t.Helper()
	return os.SameFile(lstat(t, tree, a), lstat(t, tree, b))
}

func lstat(t *testing.T, tree *rig.Tree, name string) os.FileInfo {
	t.Helper()
	info, err := os.Lstat(tree.Path(name))
	rig.Must(t, err)
	return info
}

// copyJob mirrors one directory into another.
type copyJob struct {
	t              *testing.T
	source, target *rig.Tree
	agent          *rig.Agent
}

func newCopyJob(t *testing.T, files rig.Files) *copyJob {
	return &copyJob{t: t, source: rig.NewTree(t, files), target: rig.NewTree(t, nil), agent: rig.NewAgent(t, nil)}
}

func (c *copyJob) args(flags ...string) []string {
	return append([]string{c.source.Root, c.target.Root, "--set=deletes=mirror", "--set=maxDeletes=100%"}, flags...)
}

func (c *copyJob) sync(flags ...string) rig.Summary {
	c.t.Helper()
	return c.agent.Sync(c.args(flags...)...).WantExit(0).Summary()
}

// converge wants one run to make the trees identical, and the next to find nothing to do. It returns the bytes written.
func (c *copyJob) converge() int64 {
	c.t.Helper()
	written := c.sync().Bytes
	rig.WantIdentical(c.t, c.source.Root, c.target.Root)

	again := c.agent.Sync(c.args()...).WantExit(0)
	rig.WantEqual(c.t, "what a second run writes", again.Summary().OK, 0)
	rig.WantEqual(c.t, "what a second run logs", again.Stderr, "")
	rig.WantIdentical(c.t, c.source.Root, c.target.Root)
	return written
}
