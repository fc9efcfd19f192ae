// Package foreign tests buckets that other tools wrote, and keys that form no tree.
package foreign

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// file is all that a tool may store of a file, a link or a folder.
type file struct {
	mode     uint32
	uid, gid uint32
	modTime  time.Time
	content  string // or a link's target
	xattrs   string // of the user namespace, as name=value;
}

func (f file) isFolder() bool { return f.mode&unix.S_IFMT == unix.S_IFDIR }
func (f file) isLink() bool   { return f.mode&unix.S_IFMT == unix.S_IFLNK }

func (f file) String() string {
	return fmt.Sprintf("%06o %d:%d %s %q %q", f.mode, f.uid, f.gid, f.modTime.UTC().Format(time.RFC3339Nano), f.content, f.xattrs)
}

// tree is by path, with "." for the top.
type tree map[string]file

func readTree(t *testing.T, root string) tree {
	t.Helper()
	found := tree{}
	rig.Must(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, err := filepath.Rel(root, path)
		found[name] = readFile(t, path)
		return err
	}))
	return found
}

func readFile(t *testing.T, path string) file {
	t.Helper()
	info, err := os.Lstat(path)
	rig.Must(t, err)
	stat := info.Sys().(*syscall.Stat_t)
	f := file{mode: stat.Mode, uid: stat.Uid, gid: stat.Gid, modTime: info.ModTime()}
	if f.isLink() {
		f.content, err = os.Readlink(path)
		rig.Must(t, err)
		return f
	}
	if !f.isFolder() {
		content, err := os.ReadFile(path)
		rig.Must(t, err)
		f.content = string(content)
	}
	buffer := make([]byte, 4*rig.KiB)
	size, err := unix.Listxattr(path, buffer)
	rig.Must(t, err)
	for _, name := range slices.Sorted(strings.SplitSeq(string(buffer[:size]), "\x00")) {
		if strings.HasPrefix(name, "user.") && !strings.HasPrefix(name, "user.sync.") {
			size, err := unix.Getxattr(path, name, buffer)
			rig.Must(t, err)
			f.xattrs += name + "=" + string(buffer[:size]) + ";"
		}
	}
	return f
}

// wantTree compares no time where none is wanted.
func wantTree(t *testing.T, what, root string, want tree) {
	t.Helper()
	wanted, got := rig.Files{}, rig.Files{}
	for name, f := range want {
		wanted[name] = f.String()
	}
	for name, f := range readTree(t, root) {
		if want[name].modTime.IsZero() {
			f.modTime = time.Time{}
		}
		got[name] = f.String()
		if got[name] != wanted[name] {
			t.Errorf("in %s, %s is\n%s, want\n%s", what, name, got[name], wanted[name])
		}
	}
	for name := range want {
		if got[name] == "" {
			t.Errorf("%s lacks %s", what, name)
		}
	}
}

// restoreAndVerify also requires that a second run has nothing to do.
func restoreAndVerify(t *testing.T, bucket *rig.Bucket) (restored *rig.Tree, first rig.Result) {
	t.Helper()
	agent := rig.NewAgent(t, bucket)
	restored = rig.TreeAt(t, filepath.Join(rig.Dir(t), "restored"))
	first = agent.Run("restore", "--json", bucket.URL("p"), restored.Root).WantExit(0)
	agent.Run("restore", "--json", bucket.URL("p"), restored.Root).WantExit(0).WantCounts(rig.Counts{Skip: first.Summary().OK})
	manifest := filepath.Join(agent.Home, "sums")
	agent.Run("verify", "--deep", "--manifest", manifest, bucket.URL("p"), restored.Root).WantExit(0)
	rig.Exec(t, "env", "-C", restored.Root, "sha256sum", "--check", "--strict", manifest)
	return restored, first
}

func mount(t *testing.T, bucket *rig.Bucket) rig.View {
	t.Helper()
	return rig.NewAgent(t, bucket).Mount(bucket.URL("p"))
}
