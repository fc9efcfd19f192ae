package schedule

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// recordLines reads all the files that match, each of which must be private.
func recordLines(t *testing.T, pattern string) (lines []string) {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		rig.Must(t, err)
		rig.WantMode(t, path, 0o600)
		for line := range strings.Lines(string(text)) {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	return lines
}

func TestRecordHasOneLineForEachTransferInEveryFormat(t *testing.T) {
	t.Parallel()
	const forger = "x\t1\n{\"status\":\"ok\"}\t1"
	source := rig.NewTree(t, rig.Files{"good": "12345", forger: "6", "bad\n0": "7", "left.tmp": "8"})
	bucket := rig.NewBucket(t)
	source.SetModTime("good", time.UnixMilli(1_600_000_000_123))
	proxy := rig.NewProxy(t, bucket)
	proxy.On(s3op.PutObject).Key("p/bad\n0").Optional().Do(rig.Fail(400, "EntityTooLarge"))
	// Not every server stores such a name, and this test is not about that.
	proxy.On(s3op.PutObject).Key("p/" + forger).Do(func(*rig.Exchange) *rig.Reply {
		return &rig.Reply{Status: 200, Header: map[string][]string{"Etag": {`"1679091c5a880faf6fb5e6087eb1b2dc"`}}}
	})
	agent := rig.NewAgent(t, proxy)
	args := []string{
		source.Root, bucket.URL("p"), "--exclude", "*.tmp", "-D", "record=logs/record.jsonl", "-D", "cosResultDir=result",
		"-D", "cosErrorLog=logs/error.log", "-D", "osstransferLogDir=logs",
	}
	lines := func(pattern string) []string { return recordLines(t, filepath.Join(agent.Home, pattern)) }
	agent.Sync(append(args, "--dry-run")...)
	if _, err := os.Stat(filepath.Join(agent.Home, "logs")); err == nil {
		t.Error("a dry run made the record's folder")
	}
	agent.Sync(args...).WantExit(3).WantCounts(rig.Counts{OK: 2, Fail: 1, ConditionNotMatch: 1})

	var got []string
	for _, line := range lines("logs/record.jsonl") {
		var transfer struct{ Status, Path, Cause string }
		if err := json.Unmarshal([]byte(line), &transfer); err != nil {
			t.Fatalf("%v in %q", err, line)
		}
		got = append(got, fmt.Sprint(transfer.Status, " ", transfer.Path, " ", transfer.Cause != ""))
	}
	slices.Sort(got)
	if !slices.Equal(got, []string{"fail bad\n0 true", "ok good false", "ok " + forger + " false"}) {
		t.Errorf("the record has %q", got)
	}
	results := lines("result/????-??-??.out")
	slices.Sort(results)
	rig.WantEqual(t, "the number of results", len(results), 2)
	forgerIsQuoted := strings.HasPrefix(results[0], strconv.Quote(source.Path(forger))+"\t1\t")
	if !forgerIsQuoted || results[1] != source.Path("good")+"\t5\t1600000000123" {
		t.Errorf("the result file has %q", results)
	}
	failures := lines("logs/error.log")
	if len(failures) != 1 || !strings.Contains(failures[0], "[fail] "+strconv.Quote(source.Path("bad\n0"))) {
		t.Errorf("error.log has %q", failures)
	}
	for pattern, want := range map[string]map[string]int{"logs/audit-0.log*": {"0": 2, "1": 1}, "logs/audit.success": {"0": 2}} {
		results := map[string]int{}
		for _, line := range lines(pattern) {
			results[strings.Join(strings.Split(line, "\t")[19:], "\t")]++
		}
		if !maps.Equal(results, want) {
			t.Errorf("the last columns of %s are %v, want %v", pattern, results, want)
		}
	}
}

func TestRecordIsRotatedAndNeverSynced(t *testing.T) {
	t.Parallel()
	files := rig.RandomFiles(1, 20, 10)
	files["logs/users.txt"] = "not the agent's"
	source := rig.NewTree(t, files)
	bucket := rig.NewBucket(t)
	agent := rig.NewAgent(t, bucket)
	config := agent.WriteFile("config.yaml", fmt.Sprintf(`jobs:
- name: recorded
  source: %[1]q
  destination: [%[2]q, %[3]q]
  record: %[1]s/logs/record
  recordSize: 2KiB
  cosResultDir: %[1]s/result
  osstransferLogDir: %[1]s/logs
- {name: other, source: %[1]q, destination: %[4]q}`, source.Root, bucket.URL("a"), bucket.URL("b"), bucket.URL("other")))

	agent.Sync("--config", config, "--job", "recorded").WantExit(0)
	all := recordLines(t, source.Path("logs/record*"))
	newest := recordLines(t, source.Path("logs/record"))
	if len(all) != 2*len(files) || len(newest) == len(all) {
		t.Errorf("the record has %d lines, %d of them in its newest part; want %d in several parts",
			len(all), len(newest), 2*len(files))
	}
	agent.Sync("--config", config, "--job", "other").WantExit(0)
	bucket.WantFiles("a", files)
	bucket.WantFiles("other", files)
}

func TestRecordRefusesALinkAndMakesAnOldFilePrivate(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "one"})
	bucket := rig.NewBucket(t)
	logs := rig.NewTree(t, rig.Files{"old": "earlier\n", "link" + rig.LinkSuffix: "old"})
	agent := rig.NewAgent(t, bucket)
	agent.Sync(source.Root, bucket.URL("p"), "-D", "record="+logs.Path("link")).WantExit(1).WantStderr("not a regular file")
	bucket.WantFiles("p", rig.Files{})
	agent.Sync(source.Root, bucket.URL("p"), "-D", "record="+logs.Path("old")).WantExit(0)
	if lines := recordLines(t, logs.Path("old")); len(lines) != 2 || lines[0] != "earlier" {
		t.Errorf("the record has %q", lines)
	}
}
