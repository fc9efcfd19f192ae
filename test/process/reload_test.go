package process

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"sync-agent/test/rig"
)

// configureView writes the job's config, with more settings.
func configureView(j *rig.Job, dir, more string) string {
	return j.Agent.WriteFile("config.yaml", fmt.Sprintf("jobs:\n- {name: j, source: %s, destination: '%s', settle: 50ms, mount: '%s', %s}\n",
		j.Source.Root, j.Bucket.URL(rig.Prefix), dir, more))
}

func reload(j *rig.Job, outcome string) {
	before := strings.Count(j.Daemon.Stderr(), outcome)
	j.Daemon.Signal(syscall.SIGHUP)
	j.Daemon.Eventually("the reload is over", func() bool { return strings.Count(j.Daemon.Stderr(), outcome) > before })
}

func TestMountOutlastsReloads(t *testing.T) {
	t.Parallel()
	large := rig.Random(1, 2*rig.MiB)
	j := rig.NewJob(t, rig.Files{"dir/small": "1", "large": large})
	dir := rig.MountPoint(t)
	j.Daemon = j.Agent.Start("sync", "--config", configureView(j, dir, ""))
	view := j.Daemon.AwaitView(dir)
	j.Daemon.Eventually("the files show", func() bool {
		_, err := os.Stat(view.Path("large"))
		return err == nil && view.Holds("dir/small", "1")
	})
	open, err := os.Open(view.Path("large"))
	j.Must(err)
	defer open.Close()

	var done atomic.Bool
	var reader sync.WaitGroup
	defer reader.Wait()
	defer done.Store(true)
	reader.Go(func() {
		for !done.Load() {
			if _, err := os.ReadFile(view.Path("dir/small")); err != nil {
				t.Error(err)
				return
			}
		}
	})
	reload(j, "reloaded")
	configureView(j, dir, "excludes: ['*.tmp']")
	reload(j, "reloaded")
	configureView(j, dir, "record: /dev/null/record")
	reload(j, "so the old one is")

	content, err := io.ReadAll(open)
	if err != nil || string(content) != large {
		t.Errorf("the open file gave %d bytes, %v", len(content), err)
	}
	j.Source.Write(rig.Files{"later": "2"})
	j.Daemon.Eventually("a later file shows", func() bool { return view.Holds("later", "2") })
	j.WantLogged(1, "msg=mounted")
}

func TestMountMovesWithItsSetting(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a": "1"})
	first, second := rig.MountPoint(t), rig.MountPoint(t)
	j.Daemon = j.Agent.Start("sync", "--config", configureView(j, first, ""))
	j.Daemon.AwaitView(first)
	configureView(j, second, "")
	reload(j, "reloaded")
	view := j.Daemon.AwaitView(second)
	j.Daemon.Eventually("the view has moved", func() bool { return view.Holds("a", "1") })
	rig.TreeAt(t, first).WantFiles(nil)
}

// The state of a job that has never run is removed when the job stops, so its view must not be kept.
func TestMountOfAJobThatHadNotRunBeforeAReload(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a": "1"})
	dir := rig.MountPoint(t)
	j.Daemon = j.Agent.Start("sync", "--config", configureView(j, dir, "schedule: '0 0 29 2 *'"))
	view := j.Daemon.AwaitView(dir)
	configureView(j, dir, "")
	reload(j, "reloaded")
	j.Daemon.Eventually("the file shows", func() bool { return view.Holds("a", "1") })
}
