// Package snapshot tests jobs that read snapshots, on a real btrfs.
package snapshot

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	makeSnapshot = `btrfs subvolume snapshot -r "$SNAPSHOT_SOURCE" "$SNAPSHOTS/$SNAPSHOT_NAME" >&2; `
	take         = makeSnapshot + `echo "$SNAPSHOTS/$SNAPSHOT_NAME"`
	release      = `if [ -e "$SNAPSHOTS/$SNAPSHOT_NAME" ]; then btrfs subvolume delete "$SNAPSHOTS/$SNAPSHOT_NAME"; fi`
)

// scene is a job whose source is a subvolume. It takes no snapshots until it is given the flags.
type scene struct {
	*rig.Job
	disk      *rig.Tree
	snapshots string
}

func newScene(t *testing.T, files rig.Files) *scene {
	t.Helper()
	return newSceneOn(t, rig.NewBucket(t), files)
}

func newSceneOn(t *testing.T, bucket *rig.Bucket, files rig.Files) *scene {
	t.Helper()
	s := &scene{Job: rig.NewJobOn(t, bucket, nil), disk: rig.TreeAt(t, rig.Btrfs(t))}
	s.snapshots = s.disk.Path("snapshots")
	s.Must(os.Mkdir(s.snapshots, 0o700))
	s.Agent.Setenv("SNAPSHOTS", s.snapshots)
	s.useSource(s.subvolume(s.disk.Path(`it's a $(source)`)))
	s.Source.Write(files)
	return s
}

func (s *scene) subvolume(dir string) string {
	s.T.Helper()
	rig.Exec(s.T, "btrfs", "subvolume", "create", dir)
	return dir
}

func (s *scene) useSource(dir string) {
	s.Source = rig.TreeAt(s.T, dir)
	s.Ends[0] = dir
}

// commands are the flags that give a job these two shell scripts.
func commands(take, release string) []string {
	return slices.Concat(script("snapshotCommand", take), script("snapshotReleaseCommand", release))
}

func script(setting, text string) []string {
	argv, _ := json.Marshal([]string{"sh", "-ec", text})
	return []string{"-D", setting + "=" + string(argv)}
}

func (s *scene) takeSnapshots() *scene {
	s.Flags = append(s.Flags, commands(take, release)...)
	return s
}

func (s *scene) wantSnapshots(count int) (folders []string) {
	s.T.Helper()
	folders, err := filepath.Glob(filepath.Join(s.snapshots, "*"))
	s.Must(err)
	rig.WantEqual(s.T, "the number of snapshots", len(folders), count)
	return folders
}

// wantSaid looks at both streams, since --json has errors on stdout and warnings on stderr.
func wantSaid(t testing.TB, result rig.Result, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(result.Stdout+result.Stderr, text) {
			t.Fatalf("the agent did not say %q", text)
		}
	}
}
