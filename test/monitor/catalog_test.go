package monitor

import (
	"slices"
	"strings"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

type catalogStatus struct {
	Files, Bytes      int
	UnconfirmedAbsent int `json:"unconfirmed_absent"`
	Catalog           *struct {
		Written time.Time
		Behind  bool
	}
	MassChange *struct{ Began time.Time } `json:"mass_change"`
}

func statusOf(agent *rig.Agent) catalogStatus {
	return rig.Lines[catalogStatus](agent.Run("status", "--json").WantExit(0), "status")[0]
}

func wantExplained(j *rig.Job, name, text string) {
	j.T.Helper()
	j.Agent.Run("explain", j.Source.Path(name)).WantExit(0).WantStdout(text)
}

func TestStatusSaysWhetherTheCatalogIsBehind(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"stays": "1", "goes": "2"})
	j.WantSync(rig.Counts{OK: 2})
	first := statusOf(j.Agent).Catalog
	j.Run("status").WantStdout("catalog      written ", "up to date")

	j.Source.Remove("goes")
	wantExplained(j, "goes", "a restore brings it back until")
	denied := j.Proxy.On(s3op.PutCatalog).Do(rig.Fail(403, "AccessDenied"))
	j.Sync().WantExit(3)
	if now := statusOf(j.Agent).Catalog; !now.Behind || !now.Written.Equal(first.Written) {
		t.Errorf("the catalog is %+v, and was %+v", now, first)
	}
	j.Run("status").WantStdout("; behind")
	wantExplained(j, "goes", "once the catalog is up to date")

	denied.Remove()
	j.WantSync(rig.Counts{Skip: 1})
	if now := statusOf(j.Agent).Catalog; now.Behind || !now.Written.After(first.Written) {
		t.Errorf("the catalog is %+v, and was %+v", now, first)
	}
	wantExplained(j, "goes", "a restore leaves it out, unless")

	j.WantSync(rig.Counts{Skip: 1}, "-D", "catalog=false")
	if now := statusOf(j.Agent).Catalog; now != nil {
		t.Errorf("a job without a catalog has %+v", now)
	}
}

func TestStatusShowsAMassChangeUntilItIsConfirmed(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a": "1", "b": "2"})
	j.WantSync(rig.Counts{OK: 2})
	j.Source.Remove("a")
	j.Source.Remove("b")
	j.WantSync(rig.Counts{})
	if now := statusOf(j.Agent); now.MassChange == nil || now.Catalog.Behind {
		t.Errorf("the catalog is %+v", now)
	}
	j.Run("status").WantStdout("mass change", "confirm-deletes")
	wantExplained(j, "a", "part of a mass change")

	j.Run("confirm-deletes").WantExit(0)
	if now := statusOf(j.Agent); now.MassChange != nil || !now.Catalog.Behind {
		t.Errorf("after the confirmation the catalog is %+v", now)
	}
	j.WantSync(rig.Counts{}, "-D", "deletes=archive")
	wantExplained(j, "a", "(deletes: archive)")
}

func TestStatusCountsTheInheritedFilesThatWait(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"stays": "1", "absent": "2"})
	j.WantSync(rig.Counts{OK: 2})
	j.LoseState()
	j.Source.Remove("absent")
	j.WantSync(rig.Counts{Skip: 1})
	rig.WantEqual(t, "the number that wait", statusOf(j.Agent).UnconfirmedAbsent, 1)
	j.Run("status").WantStdout("unconfirmed  1 file")
	wantExplained(j, "absent", "once you run agent confirm-deletes")

	j.Run("confirm-deletes").WantExit(0)
	rig.WantEqual(t, "the number that wait", statusOf(j.Agent).UnconfirmedAbsent, 0)
}

func TestACopyOfABucketCountsOnlyFiles(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a": "123"})
	j.WantSync(rig.Counts{OK: 1})
	copied := rig.NewBucket(t)
	ends := []string{j.Bucket.URL(""), copied.URL("")}
	agent := rig.NewAgent(t, copied)
	agent.Sync(ends...).WantExit(0).WantCounts(rig.Counts{OK: 1})
	if !slices.ContainsFunc(copied.Keys(""), rig.IsReserved) {
		t.Fatal("the catalog was not copied")
	}
	if now := statusOf(agent); now.Files != 1 || now.Bytes != 3 {
		t.Errorf("the status is %+v", now)
	}
	agent.Run("verify", ends[0], ends[1]).WantExit(0).WantStdout("found 1, same 1 ")
	config := agent.WriteFile("copy.yaml", "jobs:\n- source: "+ends[0]+"\n  destination: "+ends[1]+"\n")
	for _, args := range [][]string{{ends[0]}, {"--config", config}} {
		listed := agent.Run(append([]string{"list", "--json"}, args...)...).WantExit(0).WantStdout(`"files":1,`)
		if strings.Contains(listed.Stdout, rig.ReservedFolder) {
			t.Errorf("the list is %s", listed.Stdout)
		}
	}
}

func TestCheckTriesTheCatalogsFolder(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a": "1"})
	j.Run("check", "--json").WantStdout(`"check":"catalog","result":"ok"`)
	if left := j.Bucket.Keys(rig.Prefix + rig.ReservedFolder + "/catalog/" + rig.TempPrefix); len(left) > 0 {
		t.Errorf("%q is left behind", left)
	}
	j.Proxy.On(s3op.PutCatalog).Do(rig.Fail(403, "AccessDenied"))
	j.Run("check", "--json").WantExit(3).WantStdout(`"check":"catalog","result":"fail"`, "catalog: false")
}
