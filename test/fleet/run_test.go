//go:build fleet

package fleet

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

// oddFiles has names that sort between a path and its key, and between a folder and its files.
func oddFiles() rig.Files {
	files := rig.RandomFiles(1, 12, 100)
	for _, name := range []string{"a.txt", "a/b/c", "a-1", "link.a", "link.rclonelink", "z/x.tmp", "cache/f", "é"} {
		files[name] = name
	}
	files["empty/"] = ""
	return files
}

func TestShardsAddUpToWhatOneAgentDoes(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, oddFiles())
	bucket := rig.NewBucket(t)
	source.Write(rig.Files{"bad\xff": "bytes", "bad0": "between"})
	proxy := rig.NewProxy(t, bucket)
	g := newGroup(t, proxy, source.Root, bucket.URL("fleet"), `excludes: ["*.tmp", cache/]`)
	g.workers(2)

	alone := rig.NewAgent(t, bucket).Sync("--exclude", "*.tmp", "--exclude", "cache/", source.Root, bucket.URL("alone")).
		WantExit(0).Summary()
	g.run("run", "--shards", "100").WantExit(0).WantCounts(alone.Counts)
	bucket.WantFiles("fleet", bucket.Files("alone"))
	rig.WantEqual(t, "the list of markers", fmt.Sprint(bucket.Markers("fleet")), fmt.Sprint(bucket.Markers("alone")))
	if now := g.status(); now.State != "done" || now.Shards != alone.OK || now.ShardsDone != now.Shards {
		t.Errorf("status %+v, want a shard for each of %d files", now, alone.OK)
	}

	// Each shard goes back to its state, so nothing is sent, and nothing has to be adopted.
	source.Write(rig.Files{"a.txt": "changed", "new": "new"})
	proxy.ClearLog()
	second := g.run("run").WantExit(0).WantCounts(rig.Counts{OK: 2, Skip: alone.OK - 1, ConditionNotMatch: 2})
	if puts := proxy.Count(s3op.PutObject); puts != 2 || strings.Contains(second.Stdout, "adopted") {
		t.Errorf("%d PUTs; %s", puts, second.Stdout)
	}
	g.run("verify", "--deep").WantExit(0)

	bucket.Delete("fleet/a/b/c")
	bucket.Put("fleet/new", "old")
	bucket.Put("fleet/extra", "x")
	found := g.run("verify", "--deep").
		WantExit(3).WantStdout(`"missing","path":"a/b/c"`, `"different","path":"new"`, `"extra","path":"extra"`)
	rig.WantEqual(t, "the fleet's verdict", verdictOf(found), verdictOf(g.agent("verify", "--deep")))
	wantNoSecrets(t, g)
}

func TestARepairMendsOnlyWhatItHasFound(t *testing.T) {
	t.Parallel()
	b, proxy := newMirror(t, lettered("abcdef"))
	b.group.workers(2)
	b.sync("--shards", "3")
	verification := func() string { return rig.Lines[status](b.group.run("status").WantExit(0), "status")[1].State }
	b.bucket.Delete("p/a/f")
	b.bucket.Put("p/f/f", "x")
	b.source.Remove("c")

	proxy.ClearLog()
	b.group.run("verify", "--deep", "--repair").WantExit(3).
		WantStdout(`"repaired","path":"a/f"`, `"repaired","path":"f/f"`, `"extra","path":"c/f"`).WantStderr("run agent-fleet run")
	rig.WantEqual(t, "the number of writes", proxy.Count(s3op.PutObject), 2)
	rig.WantEqual(t, "the number of deletions", proxy.Count(s3op.DeleteObject, s3op.DeleteObjects), 0)
	b.sync()
	b.wantMirrored()

	for _, key := range b.bucket.Keys("p/.sync-agent/") {
		b.bucket.Delete(key)
	}
	b.group.run("verify", "--repair").WantExit(0)
	rig.WantEqual(t, "the state", verification(), "done")
	b.wantRestore()

	// No shard fails for an extra object, but a mirror's verification does.
	b.bucket.Put("p/extra", "x")
	b.group.run("verify").WantExit(3)
	rig.WantEqual(t, "the state", verification(), "incomplete")
}

func wantNoSecrets(t *testing.T, g *group) {
	for _, workflow := range []string{"sync", "verify", "layout"} {
		history, err := temporalServer(t).Run("workflow", "show", "-o", "json", "--workflow-id", "sync-agent/"+g.name+"/"+workflow)
		rig.Must(t, err)
		for _, payload := range regexp.MustCompile(`"data": *"(.*?)"`).FindAllStringSubmatch(history, -1) {
			decoded, err := base64.StdEncoding.DecodeString(payload[1])
			rig.Must(t, err)
			history += string(decoded)
		}
		hasCredential := strings.Contains(history, s3server.SecretKey) || strings.Contains(history, s3server.AccessKey)
		if hasCredential || !strings.Contains(history, `"Ends"`) {
			t.Errorf("the history of %s was not decoded, or has a credential:\n%s", workflow, history)
		}
	}
}

func TestAFlatBucketIsListedInRanges(t *testing.T) {
	t.Parallel()
	from := rig.NewBucket(t)
	to := rig.NewBucket(t)
	files := rig.Files{}
	for i := range 800 { // with their folders, more than two pages
		files[fmt.Sprintf("%03d.txt", i)] = "a"
		files[fmt.Sprintf("%03d_", i)] = "b"
		if i%2 == 0 {
			files[fmt.Sprintf("%03d/f", i)] = "c"
		}
	}
	rig.NewAgent(t, from).Sync(rig.NewTree(t, files).Root, from.URL("p")).WantExit(0)
	g := newGroup(t, from, from.URL("p"), to.URL("p"))
	g.workers(2)
	g.run("run", "--shards", "7").WantExit(0).WantCounts(rig.Counts{OK: len(files)})
	if got := verdictOf(g.agent("verify").WantExit(0)); got.Same != len(files) {
		t.Errorf("verdict %+v", got)
	}
}

func TestListsAndDirectoriesAreShardedToo(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, oddFiles())
	bucket := rig.NewBucket(t)
	restored := rig.NewTree(t, nil)
	var list string
	for name := range source.Files() {
		list += source.Path(strings.TrimSuffix(name, rig.LinkSuffix)) + "\n"
	}
	all := rig.Counts{OK: len(source.Files())}
	for _, g := range []*group{
		newGroup(t, bucket, "urls:"+rig.NewAgent(t, nil).WriteFile("list", list), bucket.URL("p"), "listBase: "+source.Root),
		newGroup(t, bucket, bucket.URL("p"), restored.Root),
	} {
		g.workers(2)
		g.run("run", "--shards", "100").WantExit(0).WantCounts(all)
		if got := verdictOf(g.run("verify").WantExit(0)); got.Same != all.OK || got.Extra != 0 {
			t.Errorf("verdict %+v", got)
		}
	}
	restored.WantFiles(source.Files())
}

func TestFailedShardsRetryAndWhatStillFailsIsNamed(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "1", "mends": "2", "stays": "3"})
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	proxy.On(s3op.PutObject).Key("p/mends").Times(2).Do(rig.Fail(403, "AccessDenied"))
	denied := proxy.On(s3op.PutObject).Key("p/stays").Do(rig.Fail(403, "AccessDenied"))
	g := newGroup(t, proxy, source.Root, bucket.URL("p"), "retries: 2", "retryDelay: 10ms")
	g.worker()
	result := g.run("run", "--shards", "3").
		WantExit(3).WantCounts(rig.Counts{OK: 2, Fail: 1}).WantStdout(`"fail","path":"stays"`, "AccessDenied")
	if denied.Fired() != 3 || strings.Contains(result.Stdout, "mends") || g.status().State != "incomplete" {
		t.Errorf("%d tries; %s", denied.Fired(), result.Stdout)
	}
}

func TestAScheduleMakesItsRuns(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "1"})
	bucket := rig.NewBucket(t)
	notices := rig.NewTree(t, nil)
	g := newGroup(t, bucket, source.Root, bucket.URL("p"), `schedule: "*/2 * * * * *"`, "executions: 2",
		fmt.Sprintf("notifyCommand: [tee, -a, %s]", notices.Path("log")))
	worker := g.worker()
	g.run("run").WantExit(1).WantStderr("timeZone")
	g.run("run", "-D", "timeZone=UTC").WantExit(0)
	worker.Eventually("both runs are told of", func() bool {
		return strings.Count(notices.Files()["log"], `"started_by":"schedule"`) == 2
	})
	bucket.WantTree("p", source)
	if next := g.status().NextRun; next != "" {
		t.Errorf("a third run is due at %s", next)
	}

	g.run("run", "-D", "timeZone=Asia/Shanghai", "-D", "schedule=30 2 29 2 *").WantExit(0)
	if next := g.status().NextRun; !strings.Contains(next, "-02-28T18:30:00Z") {
		t.Errorf("the next run is at %q", next)
	}
	g.run("cancel", "--schedule").WantExit(0).WantStdout("removed")
	if next := g.status().NextRun; next != "" {
		t.Errorf("a run is still due at %s", next)
	}
}
