package history

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestEachVersionsMomentRestoresThatVersion(t *testing.T) {
	inBothModes(t, func(t *testing.T, deletes string) {
		j := newJob(t, rig.Files{"docs/draft": "first", "docs/other": "stays", "top": "1"}, deletes)
		moments := []rig.Moment{j.StoreMoment()}
		for _, change := range []func(){
			write(j, "docs/draft", "other"),
			func() { j.Source.Chmod("docs/draft", 0o600) },
			rename(j, "docs/draft", "docs/plan"),
			rename(j, "docs", "papers"),
			remove(j, "papers/plan"),
			write(j, "papers/plan", "back again"),
		} {
			change()
			moments = append(moments, j.StoreMoment())
		}
		versions := wantVersions(j, "papers/plan",
			"papers/plan came_back", "papers/plan deleted", "papers/plan renamed_from docs/plan", "docs/plan renamed_from docs/draft",
			"docs/draft attributes", "docs/draft bytes", "docs/draft added")
		for i, v := range versions {
			j.Restore("", "--at", v.Moment).WantExact(moments[len(moments)-1-i].Tree.Root)
			if v.Change != "deleted" {
				rig.WantEqual(t, "the object of "+v.Change, v.Object, "present")
			}
		}
		j.Restore(versions[6].Path, "--at", versions[6].Moment).WantFiles(0, rig.Files{path.Base(versions[6].Path): "first"})
		wantVersions(j, "docs/draft", "docs/draft renamed_to docs/plan", "docs/draft attributes", "docs/draft bytes", "docs/draft added")
		ask(j, "docs").WantExit(0).WantStdout("docs/ was renamed to papers/ at ")
		ask(j, "papers/plan", "--limit", "3").WantExit(0).WantStdout("renamed from docs/plan", versions[2].Moment, "There are older versions")
	})
}

func TestRenamesAreToldFromWhatLooksLikeThem(t *testing.T) {
	inBothModes(t, func(t *testing.T, deletes string) {
		j := newJob(t, rig.Files{"d/edited": "1", "d/x/same": "22", "a": "333", "log": "4444", "gone": "55555", "original": "666666"}, deletes)
		j.Must(os.Mkdir(j.Source.Path("d/y"), 0o755))
		rig.Exec(t, "cp", "-p", j.Source.Path("d/x/same"), j.Source.Path("d/y/same"))
		j.Sync().WantExit(0)
		syncAfter(j, func() {
			j.Source.Rename("d", "e")
			j.Must(rig.Append(j.Source.Path("e/edited"), "more"))
			j.Source.Rename("a", "b")
			j.Source.Rename("log", "log.1")
			j.Source.Remove("gone")
			j.Source.Write(rig.Files{"log": "new", "unrelated": "77777"})
			rig.Exec(t, "cp", "-p", j.Source.Path("original"), j.Source.Path("copy"))
		}, rename(j, "b", "a"))
		wantVersions(j, "e/edited", "e/edited renamed_from d/edited", "d/edited added")
		wantVersions(j, "e/y/same", "e/y/same renamed_from d/y/same", "d/y/same added")
		wantVersions(j, "log.1", "log.1 renamed_from log", "log added")
		wantVersions(j, "unrelated", "unrelated added")
		wantVersions(j, "gone", "gone deleted", "gone added")
		wantVersions(j, "copy", "copy added")
		back := rig.Lines[version](ask(j, "a", "--json"), "version")
		if len(back) != 4 || back[0].Other != "b" || back[3].Change != "added" {
			t.Errorf("a file that got its first name back has the versions %+v", back)
		}
	})
}

func TestADaemonsRenameIsFollowed(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJobOn(t, rig.NewVersionedBucket(t), rig.Files{"d/f": "first"}).Start()
	j.Run("status", "--wait").WantExit(0)
	j.Source.Rename("d", "e")
	j.Run("status", "--wait").WantExit(0)
	wantVersions(j, "e/f", "e/f renamed_from d/f", "d/f added")
	wantVersions(j, "d/f", "d/f renamed_to e/f", "d/f added")
}

func TestAFileThatBecameALinkIsOnePath(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"f": "first"})
	j.Sync().WantExit(0)
	syncAfter(j, func() { j.Source.Remove("f"); j.Source.Write(rig.Files{"f" + rig.LinkSuffix: "target"}) })
	wantVersions(j, "f", "f bytes", "f added")
}

func TestWhetherTheBucketHasAVersion(t *testing.T) {
	t.Parallel()
	objects := func(j *rig.Job) (all string) {
		for _, v := range wantVersions(j, "f", "f bytes", "f bytes", "f added") {
			all += v.Object + " "
		}
		return all
	}
	edited := func(j *rig.Job) *rig.Job {
		syncAfter(j, write(j, "f", "1"), write(j, "f", "2"), write(j, "f", "3"))
		return j
	}
	rig.WantEqual(t, "without versioning", objects(edited(rig.NewJob(t, nil))), "present gone gone ")

	j := edited(newJob(t, nil))
	j.Bucket.Expire(rig.Key("f"), j.Bucket.Versions(rig.Key("f"))[1])
	rig.WantEqual(t, "after an expiry", objects(j), "present gone present ")
	j.Proxy.On().Where(readsAVersion).Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	rig.WantEqual(t, "without the right to read versions", objects(j), "present unknown unknown ")
	ask(j, "f").WantExit(0).WantStdout("s3:GetObjectVersion")
}

func readsAVersion(request rig.Request) bool { return request.Query.Has("versionId") }

func TestAfterAPruneOnlyTheMomentsThatAreLeftAreGiven(t *testing.T) {
	inBothModes(t, func(t *testing.T, deletes string) {
		j := newJob(t, rig.Files{"stays": "1"}, deletes)
		syncAfter(j, write(j, "draft", "1"), write(j, "draft", "2"), write(j, "draft", "3"))
		kept := j.StoreMoment()
		heads := func() int { return len(j.Bucket.Keys(rig.Key(".sync-agent/catalog/"))) }
		thinned := heads() - 1
		syncAfter(j, rename(j, "draft", "plan"))
		before := sum(ask(j, "", "--json"))
		rig.NewAgent(t, j.Bucket).Run("prune", "--yes", fmt.Sprint("--keep=last=", heads()-thinned), j.Bucket.URL(rig.Prefix)).WantExit(0)

		versions := wantVersions(j, "plan", "plan renamed_from draft", "draft added")
		j.Restore("", "--at", versions[1].Moment).WantExact(kept.Tree.Root)
		run := ask(j, "", "--json")
		rig.WantEqual(t, "the activity", sum(run), before)
		rig.WantEqual(t, "the oldest moment", rig.Lines[period](run, "oldest")[0].Moment, versions[1].Moment)
	})
}

func TestANameCannotForgeARow(t *testing.T) {
	t.Parallel()
	const odd = "a\tb\nc\u009b2J"
	j := newJob(t, rig.Files{"plain": "1"})
	syncAfter(j, rename(j, "plain", odd), rename(j, odd, "last"))
	run := ask(j, "last").WantExit(0).WantStdout(fmt.Sprintf("renamed from %q", odd))
	if strings.ContainsAny(run.Stdout, "\t\u009b") || strings.Count(run.Stdout, "\n") != 3 {
		t.Errorf("the output is %q", run.Stdout)
	}
}

func TestAConfigGivesPathsInTheSourceEvenIfThatIsLost(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"docs/plan": "first"})
	j.Sync().WantExit(0)
	j.Must(os.RemoveAll(j.Source.Root))
	agent := rig.NewAgent(t, j.Bucket)
	config := agent.WriteFile("config.yaml", fmt.Sprintf("jobs:\n  - {name: work, source: %q, destination: %q}\n", j.Source.Root, j.Bucket.URL(rig.Prefix)))
	for _, written := range []string{"docs/plan", j.Source.Path("docs/plan")} {
		agent.Run("history", "--json", "--config", config, written).WantExit(0).WantStdout(`"job":"work","path":"docs/plan"`)
	}
	rig.WantEqual(t, "the job's activity", sum(agent.Run("history", "--json", "--config", config)), activity{Added: 1, Bytes: 5})
	agent.Run("history", "--config", config, "/elsewhere").WantExit(1).WantStderr("is in no job's source")
	agent.Run("history", "--config", config, "docs/typo").WantExit(1).WantStderr("no moment of the catalog has this path")
}

func TestBadQuestionsAreRefused(t *testing.T) {
	t.Parallel()
	j := newJob(t, nil)
	j.Bucket.Put(rig.Key("foreign"), "1")
	ask(j, "").WantExit(1).WantStderr("there is no catalog at or above")
	ask(j, "", "--by", "week").WantExit(2).WantStderr("hour or day")
	ask(j, "", "--since", "tomorrow").WantExit(2).WantStderr("no moment in the past")
	j.Proxy.On(s3op.ListCatalog).Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	ask(j, "").WantExit(1).WantStderr("s3:ListBucket")
}

func TestADamagedHeadHidesOnlyTheMomentsThatNeedIt(t *testing.T) {
	t.Parallel()
	j := newJob(t, nil)
	syncAfter(j, write(j, "f", "first"), write(j, "f", "second"))
	j.Bucket.Put(j.Bucket.Keys(rig.Key(".sync-agent/catalog/"))[0], "damaged")
	versions := rig.Lines[version](ask(j, "f", "--json").WantExit(3).WantStderr("it is damaged"), "version")
	rig.WantEqual(t, "the number of versions", len(versions), 1)
	j.Restore("f", "--at", versions[0].Moment).WantFiles(0, rig.Files{"f": "first"})
	ask(j, "").WantExit(3).WantStderr("it is damaged")
}
