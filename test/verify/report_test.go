package verify

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

type fileLine struct {
	Path, Key, Status, Change, Cause, SHA256, ETag string
	VersionID                                      string `json:"version_id"`
	Modified, Compared                             time.Time
	Resumed                                        bool
}

type summaryLine struct {
	Host, Version, Endpoint string
	Began, Ended            time.Time
	ResumedFrom             time.Time `json:"resumed_from"`
	Verified                bool
	SourceChanged           *bool `json:"source_changed"`
	Same, Changed, Resumed  int
	Filters                 struct{ Excludes []string }
	LeftOut                 map[string]int `json:"left_out"`
}

type savedReport struct {
	text    string
	files   map[string]fileLine // the last line of each path
	summary summaryLine
}

func readReport(t *testing.T, path string) savedReport {
	t.Helper()
	text, err := os.ReadFile(path)
	rig.Must(t, err)
	report := savedReport{text: string(text), files: map[string]fileLine{}}
	for line := range strings.Lines(report.text) {
		var file fileLine
		switch {
		case strings.HasPrefix(line, `{"type":"file"`):
			rig.Must(t, json.Unmarshal([]byte(line), &file))
			report.files[file.Path] = file
		case strings.HasPrefix(line, `{"type":"summary"`):
			rig.Must(t, json.Unmarshal([]byte(line), &report.summary))
		}
	}
	return report
}

func sumOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func verifyArgs(j *rig.Job, flags ...string) []string {
	return append([]string{"verify"}, j.Args(flags...)...)
}

func TestTheReportSaysWhatWasComparedWithWhat(t *testing.T) {
	t.Parallel()
	files := rig.Files{"small": "1", "empty": "", "d/large": rig.Random(1, 9*rig.MiB)}
	bucket := rig.NewBucket(t)
	bucket.KeepVersions()
	j := rig.NewJobOn(t, bucket, files, "--exclude", "*.tmp", "--exclude", "cache/")
	j.Source.Write(rig.Files{"a.tmp": "2", "b.tmp": "3", "cache/c": "4"})
	rig.Exec(t, "mkfifo", j.Source.Path("pipe"))
	j.Sync().WantExit(0)
	host, err := os.Hostname()
	j.Must(err)
	saved := filepath.Join(j.Agent.Home, "proof.jsonl")

	for _, level := range []string{"--deep=false", "--deep"} {
		j.Agent.Run(verifyArgs(j, level, "--report", saved)...).WantExit(0)
		report := readReport(t, saved)
		summary := report.summary
		rig.WantEqual(t, "the host", summary.Host, host)
		rig.WantEqual(t, "the endpoint", summary.Endpoint, j.Proxy.Endpoint())
		rig.WantEqual(t, "the version", "agent version "+summary.Version+"\n", rig.Exec(t, rig.Binary(t), "--version"))
		rig.WantEqual(t, "the excludes", strings.Join(summary.Filters.Excludes, " "), "*.tmp cache/")
		rig.WantEqual(t, "source_changed", *summary.SourceChanged, false)
		for path, rule := range map[string]string{"a.tmp": "*.tmp", "b.tmp": "*.tmp", "cache/": "cache/", "pipe": "pipe"} {
			if line := report.files[path]; line.Status != "excluded" || !strings.Contains(line.Cause, rule) {
				t.Errorf("%s: %+v", level, line)
			}
		}
		rig.WantEqual(t, "what *.tmp left out", summary.LeftOut[report.files["a.tmp"].Cause], 2)
		for path, content := range files {
			line := report.files[path]
			head := bucket.Head(rig.Key(path))
			info, err := os.Stat(j.Source.Path(path))
			j.Must(err)
			rig.WantEqual(t, "the sum of "+path, line.SHA256, sumOf(content))
			rig.WantEqual(t, "the ETag of "+path, `"`+line.ETag+`"`, *head.ETag)
			rig.WantEqual(t, "the version of "+path, line.VersionID, *head.VersionId)
			if !line.Modified.Equal(info.ModTime()) || line.Compared.Before(summary.Began) || line.Compared.After(summary.Ended) {
				t.Errorf("%s: the times of %+v, in a run of %+v", level, line, summary)
			}
		}
		if strings.Contains(report.text, s3server.SecretKey) {
			t.Errorf("the report has the secret key:\n%s", report.text)
		}
	}
}

func TestChangesBehindAVerificationAreFaults(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a/edited": "1", "a/removed": "2", "a/closed": "3", "a/stays": "4", "z": "5"}, "--exclude", "*.tmp")
	j.Sync().WantExit(0)
	last := j.Proxy.On(s3op.GetObject).Key(rig.Key("z")).Hold()
	// The report lies in the source, and is no change to it.
	run := j.Agent.Start(verifyArgs(j, "--deep", "-v", "--json", "--report", j.Source.Path("proof"), "--manifest", "sums")...)
	last.Await(1)
	awaitSaved(j, "a/edited", "a/removed", "a/closed", "a/stays")
	editUnnoticeably(t, j.Source, "a/edited")
	j.Source.Remove("a/removed")
	j.Source.Chmod("a/closed", 0o600)
	j.Source.Write(rig.Files{"a/added": "6", "a/left out.tmp": "7"})
	last.Release()
	run.Wait().WantExit(3).WantStderr("no manifest")

	report := readReport(t, j.Source.Path("proof"))
	changes := map[string]string{}
	for path, line := range report.files {
		if line.Status == "changed" {
			changes[path] = line.Change
		}
	}
	want := map[string]string{"a/edited": "edited", "a/closed": "edited", "a/removed": "removed", "a/added": "added"}
	if summary := report.summary; !maps.Equal(changes, want) || summary.Verified || !*summary.SourceChanged || summary.Same != 5 {
		t.Errorf("the report is:\n%s", report.text)
	}
	wantNoFile(t, filepath.Join(j.Agent.Home, "sums"))
}

func TestVerifyDeepGoesByTheObjectThatIsThereWhenItReads(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"replaced": "1", "deleted": "2"})
	j.Sync().WantExit(0)
	metadata := j.Metadata("replaced")
	j.Bucket.Put(rig.Key("replaced"), "X")
	reads := j.Proxy.On(s3op.GetObject).Where(func(r rig.Request) bool { return !strings.Contains(r.Key, ".sync-agent/") }).Hold()
	run := j.Agent.Start(verifyArgs(j, "--deep", "-v")...)
	reads.Await(2)
	j.Bucket.PutWithMetadata(rig.Key("replaced"), "1", metadata)
	j.Bucket.Delete(rig.Key("deleted"))
	reads.Release()
	run.Wait().WantExit(3).WantStdout("[same] replaced", "[missing] deleted")
}

func TestChangesAtTheDestinationBehindAVerificationAreFaults(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a/replaced": "1", "a/removed\xff": "2", "a/stays": "3", "z": "4"})
	j.Sync().WantExit(0)
	j.Agent.Run(verifyArgs(j, "--report", "keys")...).WantExit(0)
	const removed = `"a/removed\xff"`
	removedKey := readReport(t, filepath.Join(j.Agent.Home, "keys")).files[removed].Key
	last := j.Proxy.On(s3op.GetObject).Key(rig.Key("z")).Hold()
	run := j.Agent.Start(verifyArgs(j, "--deep", "-v", "--json", "--report", "proof", "--manifest", "sums")...)
	last.Await(1)
	awaitSaved(j, "a/replaced", "a/removed\xff", "a/stays")
	j.Bucket.Put(rig.Key("a/replaced"), "X")
	j.Bucket.Delete(rig.Key(removedKey))
	j.Bucket.Put(rig.Key("a/added"), "5")
	last.Release()
	run.Wait().WantExit(3).WantStderr("no manifest")

	report := readReport(t, filepath.Join(j.Agent.Home, "proof"))
	bothNamed := report.files["a/replaced"].Change == "at_destination" && report.files[removed].Change == "at_destination"
	if summary := report.summary; !bothNamed || summary.Changed != 2 || summary.Verified || *summary.SourceChanged {
		t.Errorf("the report is:\n%s", report.text)
	}
}

func TestEvidenceReplacesNoFileOfEitherSide(t *testing.T) {
	t.Parallel()
	files := rig.Files{"SHA256SUMS": "the tree's own", "sums.previous": "so is this", "log.jsonl": `{"type":"file"}`}
	source := rig.NewTree(t, files)
	target := rig.NewTree(t, nil)
	agent := rig.NewAgent(t, nil)
	agent.Sync(source.Root, target.Root).WantExit(0)
	verify := func(flag, path string) rig.Result {
		return agent.Run("verify", "--deep", flag, path, source.Root, target.Root)
	}
	for _, tree := range []*rig.Tree{source, target} {
		verify("--manifest", tree.Path("SHA256SUMS")).WantExit(1).WantStderr("would be replaced")
		verify("--manifest", tree.Path("sums")).WantExit(1).WantStderr("sums.previous would be replaced")
		verify("--report", tree.Path("log.jsonl")).WantExit(1).WantStderr("would be replaced")
		if diff := files.Diff(tree.Files()); diff != "" {
			t.Error(diff)
		}
	}
	verify("--report", source.Path("proof")).WantExit(0)
	verify("--report", source.Path("proof")).WantExit(0) // an earlier report may go
}
