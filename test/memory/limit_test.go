package memory

import (
	"fmt"
	"testing"

	"sync-agent/test/rig"
)

// largeFiles are together larger than the limit.
func largeFiles(t *testing.T) *rig.Tree {
	tree := rig.NewTree(t, nil)
	for i := range 3 {
		tree.Write(rig.Files{fmt.Sprint("large", i): rig.Random(uint64(i), 48*rig.MiB)})
	}
	return tree
}

func TestCgroupOf128MiBIsEnoughForAnyTransfer(t *testing.T) {
	for name, newTree := range map[string]func(*testing.T) *rig.Tree{
		"large files": largeFiles,
		"small files": func(t *testing.T) *rig.Tree { return rig.NewTree(t, rig.RandomFiles(1, 1500, 60*rig.KiB)) },
	} {
		t.Run(name, func(t *testing.T) {
			source := newTree(t)
			bucket := rig.NewBucket(t)
			confined(t, bucket).Sync(source.Root, bucket.URL("p")).WantExit(0)

			// Two remotes, so that the bytes go through the agent.
			copied := rig.NewBucket(t)
			confined(t, nil).Sync(rig.CopyArgs(bucket, bucket, rig.NewProxy(t, copied), copied)...).WantExit(0)

			restored := rig.Dir(t)
			confined(t, copied).Run("restore", copied.URL("q"), restored).WantExit(0)
			rig.WantSameTree(t, source.Root, restored)
		})
	}
}

func TestCgroupIsSharedBySeveralJobs(t *testing.T) {
	source := largeFiles(t)
	bucket := rig.NewBucket(t)
	rig.NewAgent(t, bucket).Sync(source.Root, bucket.URL("p")).WantExit(0)
	config := "jobs:\n"
	targets := []string{rig.Dir(t), rig.Dir(t), rig.Dir(t)}
	for i, target := range targets {
		config += fmt.Sprintf("  - {name: job%d, source: %q, destination: %q}\n", i, bucket.URL("p"), target)
	}
	agent := confined(t, bucket)
	agent.Sync("--config", agent.WriteFile("agent.yaml", config)).WantExit(0)
	for _, target := range targets {
		rig.WantSameTree(t, source.Root, target)
	}
}

func TestCgroupLowersAMemorySettingThatCannotFit(t *testing.T) {
	j := rig.NewJob(t, rig.Files{"f": "1"})
	j.Agent = confined(t, j.Proxy)
	j.Sync("-D", "memory=256MiB").WantExit(0).
		WantStderr("memory is 256 MiB, which does not fit in the cgroup's limit of 128 MiB, so 32 MiB is used")
	rig.WantEqual(t, "the log without the setting", j.Sync().WantExit(0).Stderr, "")
	rig.WantEqual(t, "the log with one that fits", j.Sync("-D", "memory=32MiB").WantExit(0).Stderr, "")
}
