package safety

import (
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// Some servers take no conditions, some ignore them, and few apply them to a copy.

func forEachServerWithoutConditions(t *testing.T, test func(t *testing.T, j *rig.Job)) {
	for name, support := range map[string]string{"said to have none": "unsupported", "of which nothing is known": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			flags := []string{"--provider=generic"}
			if support != "" {
				flags = append(flags, "--set=conditionalWrites="+support)
			}
			j := rig.NewJob(t, rig.Files{"f": ourVersion}, flags...)
			j.Proxy.On(s3op.PutObject, s3op.CopyObject).Do(rig.IgnoreHeaders("If-Match", "If-None-Match"))
			j.WantSync(rig.Counts{OK: 1})
			test(t, j)
		})
	}
}

// bulk keeps a spot check from finding what a test has done.
var bulk = rig.RandomFiles(1, 200, 1)

func TestWithoutConditionsANewFileReplacesNoObjectOfAnotherJob(t *testing.T) {
	t.Parallel()
	forEachServerWithoutConditions(t, func(t *testing.T, j *rig.Job) {
		onAnotherServer(j, rig.Files{"payroll": theirVersion}).WantSync(rig.Counts{OK: 1})
		j.Source.Write(rig.Files{"payroll": ourVersion})
		wantConflict(t, j.Sync(), "payroll")
		rig.WantEqual(t, "the object", j.Bucket.Get("p/payroll"), theirVersion)
	})
}

func TestWithoutConditionsARenamedFileReplacesNoObjectOfAnotherJob(t *testing.T) {
	t.Parallel()
	forEachServerWithoutConditions(t, func(t *testing.T, j *rig.Job) {
		onAnotherServer(j, rig.Files{"payroll": theirVersion}).WantSync(rig.Counts{OK: 1})
		j.Source.Rename("f", "payroll")
		wantConflict(t, j.Sync(), "payroll")
		rig.WantEqual(t, "the object", j.Bucket.Get("p/payroll"), theirVersion)
	})
}

func TestWithoutConditionsAChangedFileReplacesNoEdit(t *testing.T) {
	t.Parallel()
	forEachServerWithoutConditions(t, func(t *testing.T, j *rig.Job) {
		j.Source.Write(bulk)
		j.Sync().WantExit(0)
		replaceWhole(j)
		j.Source.Write(rig.Files{"f": "changed"})
		wantConflict(t, j.Sync(), "f")
		rig.WantEqual(t, "the object", j.Bucket.Get("p/f"), theirVersion)
	})
}

func TestWithoutConditionsAFirstSyncLooksAtNoObject(t *testing.T) {
	t.Parallel()
	forEachServerWithoutConditions(t, func(_ *testing.T, j *rig.Job) { j.WantRequests(0, s3op.HeadObject) })
}
