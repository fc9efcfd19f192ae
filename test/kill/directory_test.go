package kill

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// killedCopy mirrors one directory into another, and was killed while it wrote new/f.
type killedCopy struct {
	source, target *rig.Tree
	agent          *rig.Agent
}

func newKilledCopy(t *testing.T) killedCopy {
	c := killedCopy{
		source: rig.NewTree(t, rig.Files{"new/f": strings.Repeat("x", 7*rig.MiB)}),
		target: rig.NewTree(t, nil),
		agent:  rig.NewAgent(t, nil),
	}
	run := c.agent.Start("sync", "--once", "-D", "deletes=mirror", "-D", "bandwidth=64KiB/s", c.source.Root, c.target.Root)
	run.Eventually("the file is being written", func() bool {
		temporary, _ := filepath.Glob(c.target.Path("new/" + rig.TempPrefix + "*"))
		return len(temporary) > 0
	})
	run.Kill()
	c.source.Write(rig.Files{"other": "so that the destination is never emptied"})
	return c
}

func (c killedCopy) sync() rig.Result {
	return c.agent.Sync("-D", "deletes=mirror", c.source.Root, c.target.Root)
}

func TestKillLeavesNoDraftOrFolderOfAFileThatThenGoes(t *testing.T) {
	t.Parallel()
	c := newKilledCopy(t)
	c.source.Remove("new")
	c.sync().WantExit(0)
	if left, err := os.ReadDir(c.target.Root); err != nil || len(left) != 1 {
		t.Fatalf("the destination has %v (%v), want only the other file", left, err)
	}
}

func TestKillLeavesACopyIntoADirectoryKnowingItsOwnFiles(t *testing.T) {
	t.Parallel()
	putOlder := func(t *testing.T, c killedCopy) {
		c.source.Write(rig.Files{"new/f": "an older file"})
		rig.Must(t, os.Chtimes(c.source.Path("new/f"), rig.LongAgo, rig.LongAgo))
	}
	for name, test := range map[string]struct {
		change func(*testing.T, killedCopy)
		exit   int
		want   string
	}{
		"replaced": {putOlder, 0, "an older file"},
		"deleted":  {func(_ *testing.T, c killedCopy) { c.source.Remove("new/f") }, 0, ""},
		"edited there": {func(t *testing.T, c killedCopy) {
			putOlder(t, c)
			c.target.Write(rig.Files{"new/f": "theirs"})
		}, 3, "theirs"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newKilledCopy(t)
			// The write lands, and the state stays as the kill left it.
			rig.Exec(t, "cp", "-a", c.agent.State, c.agent.State+".killed")
			c.sync().WantExit(0)
			c.agent.State += ".killed"
			test.change(t, c)
			c.sync().WantExit(test.exit)
			rig.WantEqual(t, "the file", c.target.Files()["new/f"], test.want)
		})
	}
}

func TestKillLeavesNoFolderThatADeletionHasEmptied(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Kill, os.Interrupt} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			j, target := rig.NewRestoredJob(t, rig.Files{"stays": "1", "old/f": "2"}, "deleteDelay=0")
			j.Bucket.Delete("p/old/f")
			hold := j.Proxy.On(s3op.HeadObject).Key("p/old/").Hold()
			j.Launch()
			hold.Await(1)
			j.Daemon.Signal(signal)
			j.Daemon.Wait()
			hold.Drop()
			j.Sync().WantExit(0)
			if _, err := os.Stat(target.Path("old")); !os.IsNotExist(err) {
				t.Fatalf("the folder is still there (%v)", err)
			}
		})
	}
}
