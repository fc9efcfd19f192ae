//go:build hdfs

package hdfs

import (
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/manual"
)

func TestHDFSWithDistCp(t *testing.T) {
	t.Parallel()
	h := rig.NewHDFS(t)
	files := rig.Files{"00/a.log": "first", "00/b.log": "second", "01/c.log": "third"}
	h.Write("hourly", files)
	h.Write("hourly", rig.Files{"01/c.tmp": "left out"})
	bucket := rig.NewBucket(t)
	agent := h.Agent(bucket)
	filters := agent.WriteFile("filters.txt", h.Path("hourly")+`/.*\.tmp`)
	distcp := func(flags ...string) rig.Result {
		return agent.Run(slices.Concat(
			[]string{"distcp", "--json", "--src", h.Path("hourly"), "--dest", bucket.URL("hourly"), "--filters", filters}, flags)...)
	}
	distcp("--diff").WantExit(3).WantStdout("00/a.log")
	wantSent(t, distcp(), 3)
	bucket.WantFiles("hourly", files)
	distcp("--diff").WantExit(0)
	wantSent(t, distcp("--update"), 0)

	files["00/a.log"] = "FIRST"
	files["02/d.log"] = "new"
	h.Write("hourly", files.Without("00/b.log", "01/c.log"))
	bucket.Put("hourly/01/c.log", "edited in the bucket")
	distcp("--diff").WantExit(3).WantStdout("00/a.log", "02/d.log", "01/c.log")
	wantSent(t, distcp("--update"), 3)
	bucket.WantFiles("hourly", files)

	h.DFS("-rm", h.Path("hourly/00/b.log"))
	wantSent(t, distcp("--update"), 0)
	bucket.WantFiles("hourly", files)
	distcp("--update", "--syncSourceDelete").WantExit(0)
	bucket.WantFiles("hourly", files.Without("00/b.log"))
	distcp("--diff").WantExit(0)

	agent.Run("distcp", "--src", bucket.URL("hourly"), "--dest", h.URL("back"), "--hadoopConf", "dfs.blocksize=2m").WantExit(0)
	h.WantFiles("back", files.Without("00/b.log"))
	rig.WantEqual(t, "the block size", h.DFS("-stat", "%o", h.Path("back/00/a.log")), "2097152\n")
}

func TestHDFSGivesDistCpASingleFile(t *testing.T) {
	t.Parallel()
	h := rig.NewHDFS(t)
	h.Write("d", rig.Files{"a[1]": "first", "a1": "no pattern", "b": "second", "below/b": "elsewhere"})
	bucket := rig.NewBucket(t)
	agent := h.Agent(bucket)
	distcp := func(name string, flags ...string) rig.Result {
		return agent.Run(append([]string{"distcp", "--json", "--src", h.Path(name), "--dest", bucket.URL("to")}, flags...)...)
	}
	wantSent(t, distcp("d/a[1]"), 1)
	wantSent(t, distcp("d/b", "--update", "--syncSourceDelete"), 1)
	distcp("d/b", "--diff").WantExit(0)
	files := rig.Files{"a[1]": "first", "b": "second"}
	bucket.WantFiles("to", files)
	back := rig.NewTree(t, nil)
	agent.Run("restore", bucket.URL("to"), back.Root).WantExit(0)
	back.WantFiles(files)
}

func TestHDFSCommandsOfTheManual(t *testing.T) {
	t.Parallel()
	h := rig.NewHDFS(t)
	h.Write("warehouse", rig.Files{"orders/part-0": "a row"})
	h.DFS("-mkdir", h.Path("landing"))
	_, err := h.Cluster.Admin("-allowSnapshot", h.Path("warehouse"))
	rig.Must(t, err)
	h.DFS("-createSnapshot", h.Path("warehouse"), "monday")
	term := manual.NewTerminal(t, rig.NewBucket(t), "hdfs://namenode/", h.URL("")+"/")
	var typed int
	for _, page := range manual.Pages(t) {
		for _, block := range page.Blocks {
			for _, command := range block.Commands() {
				if page.Name == "docs/hdfs.md" && strings.HasPrefix(command.Line, "agent ") {
					term.Type(command)
					typed++
				}
			}
		}
	}
	term.Close()
	if typed == 0 {
		t.Fatal("the page has no commands")
	}
	h.WantIdentical("warehouse/orders", "restored/orders")
}
