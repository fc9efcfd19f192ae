package safety

import (
	"fmt"
	"testing"
	"time"

	"sync-agent/test/rig"
)

func TestStatusShowsTheJobsID(t *testing.T) {
	t.Parallel()
	first := rig.NewJob(t, rig.Files{"a": "1"})
	second := onAnotherServer(first, rig.Files{"b": "2"})
	first.WantSync(rig.Counts{OK: 1})
	second.WantSync(rig.Counts{OK: 1})
	first.Agent.Run("status").WantStdout(jobID(first))
	if jobID(first) == jobID(second) {
		t.Errorf("two jobs have the ID %s", jobID(first))
	}
}

func TestOtherBytesOfAnotherJobAreAConflictWhateverTheirAge(t *testing.T) {
	t.Parallel()
	ages := map[string]time.Duration{"newer": time.Hour, "as old": 0, "older": -time.Hour}
	for upload, flag := range uploadFlags {
		for age, offset := range ages {
			t.Run(upload+", "+age, func(t *testing.T) {
				t.Parallel()
				first := rig.NewJob(t, rig.Files{"payroll": "north"}, flag)
				second := onAnotherServer(first, rig.Files{"payroll": "south"}, flag)
				first.Source.SetModTime("payroll", rig.LongAgo)
				second.Source.SetModTime("payroll", rig.LongAgo.Add(offset))
				first.WantSync(rig.Counts{OK: 1})

				for range 2 {
					result := second.Sync()
					first.WantMirrored()
					wantConflict(t, result, "payroll").WantFailure("payroll", jobID(first))
				}
				second.WantSync(rig.Counts{OK: 1}, sourceWins)
				second.WantMirrored()

				wantConflict(t, first.Sync(audit), "payroll")
				second.WantMirrored()
			})
		}
	}
}

func TestCopiesOfTwoBucketsConflictAtOneKey(t *testing.T) {
	t.Parallel()
	north := rig.NewBucket(t)
	south := rig.NewBucket(t)
	destination := rig.NewSecondBucket(t)
	north.PutWithMetadata("p/payroll", "north", map[string]string{"mtime": "1000"})
	south.PutWithMetadata("p/payroll", "south", map[string]string{"mtime": "2000"})
	agent := rig.NewAgent(t, nil)
	agent.Sync(rig.CopyArgs(north, north, destination, destination)...).WantExit(0)

	result := agent.Sync(rig.CopyArgs(south, south, destination, destination)...)
	destination.WantFiles("q", rig.Files{"payroll": "north"})
	wantConflict(t, result, "payroll")
}

// newJobsThatShareAFile returns two mirrors. The first has stored "shared", and the second has adopted it.
func newJobsThatShareAFile(t *testing.T, flag string) (first, second *rig.Job) {
	t.Helper()
	first = rig.NewJob(t, rig.Files{"shared": "both have this"}, mirror, flag)
	second = onAnotherServer(first, rig.Files{"shared": "both have this", "own": "2"}, mirror, flag)
	first.Source.SetModTime("shared", rig.LongAgo)
	second.Source.SetModTime("shared", rig.LongAgo)
	first.WantSync(rig.Counts{OK: 1})
	second.WantSync(rig.Counts{OK: 1, Skip: 1}).WantStdout(`"adopted":1`)
	return first, second
}

func TestAnAdoptedObjectStaysTheOtherJobs(t *testing.T) {
	t.Parallel()
	remove := func(second *rig.Job) {
		second.Source.Remove("shared")
		wantDeletions(second.T, second.Sync().WantExit(0), 0, 0)
	}
	changes := map[string]func(second *rig.Job){
		"removed": remove,
		"renamed": func(second *rig.Job) {
			second.Source.Rename("shared", "renamed")
			second.WantSync(rig.Counts{OK: 1, Skip: 1})
		},
		"edited": func(second *rig.Job) {
			second.Source.Write(rig.Files{"shared": "edited"})
			wantConflict(second.T, second.Sync(), "shared")
		},
		"given other attributes, then removed": func(second *rig.Job) {
			second.Source.Chmod("shared", 0o600)
			second.Source.SetModTime("shared", time.Now())
			second.Sync()
			remove(second)
		},
		"replaced by a link": func(second *rig.Job) {
			second.Source.Write(rig.Files{"shared.rclonelink": "own"})
			second.Sync()
		},
	}
	for upload, flag := range uploadFlags {
		for name, change := range changes {
			t.Run(upload+", "+name, func(t *testing.T) {
				t.Parallel()
				first, second := newJobsThatShareAFile(t, flag)
				change(second)
				if body, _ := first.Bucket.Lookup("p/shared"); body != "both have this" {
					t.Fatalf("the first job's object holds %q", body)
				}
				first.Source.Write(rig.Files{"shared": "the first job may still edit it"})
				first.WantSync(rig.Counts{OK: 1})
			})
		}
	}
}

func TestTheSameBytesWithAnotherTimeAreAdoptedFromAnotherJob(t *testing.T) {
	t.Parallel()
	first := rig.NewJob(t, rig.Files{"shared": "both have this"})
	second := onAnotherServer(first, first.Source.Files())
	first.Source.SetModTime("shared", rig.LongAgo)
	first.WantSync(rig.Counts{OK: 1})
	second.WantSync(rig.Counts{Skip: 1})
	verify(first, "--deep").WantExit(0)
}

func TestAJobIsContinuedByItsID(t *testing.T) {
	t.Parallel()
	for name, ranWithoutID := range map[string]bool{"from the start": false, "after a conflict": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := rig.Files{"edited at once": "1", "edited later": "2", "removed": "3"}
			old := rig.NewJob(t, files)
			old.WantSync(rig.Counts{OK: 3})
			successor := onAnotherServer(old, files, mirror)
			successor.Source.Write(rig.Files{"edited at once": "edit"})
			if ranWithoutID {
				wantConflict(t, successor.Sync(), "edited at once")
			}

			successor.Set("jobId=" + jobID(old))
			successor.Sync().WantExit(0)
			successor.WantMirrored()
			successor.Source.Write(rig.Files{"edited later": "edit"})
			successor.Source.Remove("removed")
			successor.WantSync(rig.Counts{OK: 1, Skip: 1, Deleted: 1})
			successor.WantMirrored()
		})
	}
}

func TestRunnersWithOneJobIDAreOneJob(t *testing.T) {
	t.Parallel()
	first := rig.NewJob(t, rig.Files{"report": "monday"}, "--set=jobId=nightly-1")
	first.WantSync(rig.Counts{OK: 1})
	second := onAnotherServer(first, rig.Files{"report": "tuesday"}, "--set=jobId=nightly-1")
	second.WantSync(rig.Counts{OK: 1})

	other := onAnotherServer(first, rig.Files{"report": "another project"}, "--set=jobId=nightly-2")
	wantConflict(t, other.Sync(), "report")
	second.WantMirrored()
	if jobID(first) != jobID(second) {
		t.Errorf("the runners have the IDs %s and %s", jobID(first), jobID(second))
	}
}

func TestTwoJobsOfOneConfigMayNotWriteTheSameKeys(t *testing.T) {
	t.Parallel()
	north := rig.NewJob(t, rig.Files{"payroll": "north"})
	south := rig.NewTree(t, rig.Files{"payroll": "south"})
	config := north.Agent.WriteFile("config.yaml", fmt.Sprintf(`jobs:
  - {name: north, source: %[1]q, destination: %[3]q}
  - {name: south, source: %[2]q, destination: %[3]q}
`, north.Source.Root, south.Root, north.Ends[1]))

	north.Agent.Run("check", "--config", config).WantExit(1).WantStderr("north", "south")
	north.Agent.Sync("--config", config).WantExit(1)
	north.Bucket.WantFiles(rig.Prefix, nil)
}

func TestAJobNoticesWhenAnotherReplacesAnObjectThatBothRelyOn(t *testing.T) {
	t.Parallel()
	first := rig.NewJob(t, rig.Files{"f": ourVersion})
	first.WantSync(rig.Counts{OK: 1})
	second := onAnotherServer(first, bulk)
	second.Source.Write(rig.Files{"f": ourVersion})
	second.WantSync(rig.Counts{OK: len(bulk), Skip: 1})

	first.Source.Write(rig.Files{"f": theirVersion})
	first.WantSync(rig.Counts{OK: 1})
	wantConflict(t, second.Sync(), "f")
}
