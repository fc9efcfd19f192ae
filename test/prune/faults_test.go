package prune

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"sync-agent/test/rig"
	"sync-agent/test/rig/child"
	"sync-agent/test/rig/s3op"
)

func TestAKillAfterAnyWriteLosesNothingAndASecondRunFinishes(t *testing.T) {
	t.Parallel()
	// They are the record, the old versions, the delete marker, and the segments.
	for write := 1; write <= 4; write++ {
		t.Run(fmt.Sprint(write), func(t *testing.T) {
			t.Parallel()
			j := newJob(t, rig.Files{"deleted": "1"}, mirror)
			storeEdits(j, 1)
			j.Source.Remove("deleted")
			moments := storeCompactingEdits(j)

			written := j.Proxy.On(s3op.PutCatalog, s3op.DeleteObjects, s3op.DeleteObject).Nth(write).HoldReply()
			startPrune(j, "last=1").KillAt(written, 1)
			wantMoments(j, moments[3])
			j.Restore("", "--at", moments[2].At()).Run.WantExit(3).WantStderr("have been pruned")

			j.Prune("last=1").WantExit(0)
			wantVersions(j, "f", 1)
			rig.WantEqual(t, "what is left of the deleted file", len(j.Bucket.AllVersions(rig.Key("deleted"))), 0)
			rig.WantEqual(t, "the segments", len(segments(j)), 1)
			j.WantRestorable()
		})
	}
}

func TestALockedVersionIsNamedAndTriedAgain(t *testing.T) {
	t.Parallel()
	j := rig.NewJobOn(t, rig.NewLockableBucket(t), nil)
	storeEdits(j, 1)
	locked := j.Bucket.Versions(rig.Key("f"))[0]
	j.Bucket.SetLegalHold(rig.Key("f"), locked, types.ObjectLockLegalHoldStatusOn)
	j.Source.Write(rig.Files{"f": "second"})
	j.StoreMoment()
	j.Source.Write(rig.Files{"f": "third"})
	j.StoreMoment()
	j.Source.Remove("f")
	j.Source.Write(rig.RandomFiles(1, 8, 10))
	j.StoreMoment()

	result := pruneThroughProxy(j, "last=1", "--deleted").WantExit(3).WantStdout(`"status":"refused"`, locked, "Object Lock")
	summary := summaryOf(t, result)
	rig.WantEqual(t, "refused, spared and removed", [3]int{summary.Refused, summary.Spared, summary.Counts["old_version"]}, [3]int{1, 1, 1})
	rig.WantEqual(t, "the current object", j.Bucket.Get(rig.Key("f")), "third")
	rig.WantEqual(t, "the requests to bypass", len(j.Proxy.On().WithHeader("X-Amz-Bypass-Governance-Retention").Requests()), 0)

	j.Bucket.SetLegalHold(rig.Key("f"), locked, types.ObjectLockLegalHoldStatusOff)
	j.Prune("last=1", "--deleted").WantExit(0)
	wantVersions(j, "f", 0)
	rig.WantEqual(t, "the segments", len(segments(j)), 1)
	j.WantRestorable()
}

func TestAServerThatTakesNoBatchOrRefusesAll(t *testing.T) {
	t.Parallel()
	j := newJob(t, nil)
	storeCompactingEdits(j)
	j.Proxy.On(s3op.DeleteObjects).Do(rig.Fail(http.StatusNotImplemented, "NotImplemented"))
	denial := j.Proxy.On(s3op.DeleteObject).Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	rig.NewAgent(t, j.Proxy).Run("prune", "--yes", "--keep=last=1", j.Bucket.URL(rig.Prefix)).WantExit(3).
		WantStdout("refused: old version p/f", "refused to remove 3 objects", "s3:DeleteObjectVersion")
	denial.Remove()
	pruneThroughProxy(j, "last=1").WantExit(0)
	wantVersions(j, "f", 1)
	j.WantRestorable()
}

func TestACatalogThatIsNotWholeStopsEverything(t *testing.T) {
	t.Parallel()
	rewrite := func(j *rig.Job, key string, edit func([]byte)) {
		body := []byte(j.Bucket.Get(key))
		edit(body)
		j.Bucket.Put(key, string(body))
	}
	deny := rig.Fail(http.StatusForbidden, "AccessDenied")
	for cause, spoil := range map[string]func(*rig.Job){
		"it is damaged": func(j *rig.Job) { rewrite(j, segments(j)[1], func(body []byte) { body[0] ^= 1 }) },
		"newer format":  func(j *rig.Job) { rewrite(j, segments(j)[1], func(body []byte) { body[len(body)-9] = 2 }) },
		"it has a gap":  func(j *rig.Job) { j.Bucket.Delete(segments(j)[1]) },
		"p/below/": func(j *rig.Job) {
			j.Bucket.Put(rig.Key("below/")+strings.TrimPrefix(segments(j)[0], rig.Prefix), "junk")
		},
		"let the credentials list": func(j *rig.Job) {
			j.Proxy.On(s3op.ListCatalog).Where(func(r rig.Request) bool { return r.Query.Get("prefix") == ".sync-agent/catalog/" }).Do(deny)
		},
		"record the kept moments": func(j *rig.Job) { j.Proxy.On(s3op.PutCatalog).Do(deny) },
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			j := newJob(t, nil)
			storeEdits(j, 2)
			spoil(j)
			before := j.Bucket.AllVersions("")
			pruneThroughProxy(j, "last=1").WantExit(1).WantStderr("nothing is removed", cause)
			wantUnchanged(j, before)
		})
	}
}

func TestNothingGoesWithoutAYes(t *testing.T) {
	t.Parallel()
	j := newJob(t, nil)
	storeEdits(j, 2)
	before := j.Bucket.AllVersions("")
	location := j.Bucket.URL(rig.Prefix)
	for _, keep := range [][]string{nil, {"--keep=30"}, {"--keep=daily=0"}, {"--keep=last=1", "--keep=last=2"}} {
		j.Agent.Run(append([]string{"prune", "--yes", location}, keep...)...).WantExit(2).WantStderr("--keep hourly=24,daily=30,monthly=12")
	}
	j.Agent.Run("prune", "--yes", "--keep=last=1", j.Source.Root).WantExit(1).WantStderr("is not a bucket")
	j.Agent.Run("prune", "--yes", "--keep=last=1", j.Bucket.URL("elsewhere")).WantExit(1).WantStderr("no catalog here")
	j.Agent.Run("prune", "--keep=last=1", location).WantExit(1).WantStdout("To remove: 1 old version (6 B)").WantStderr("--yes")
	j.Agent.Run("prune", "--keep=last=1", "--dry-run", "--yes", "-v", location).WantExit(0).WantStdout("planned: old version p/f")
	rig.WantEqual(t, "the exit code after a no", ask(j, func() {}, "n"), 1)
	wantUnchanged(j, before)
}

// ask prunes on a terminal, and calls meanwhile before it answers. It returns the exit code.
func ask(j *rig.Job, meanwhile func(), answer string) int {
	j.T.Helper()
	terminal := rig.NewTerminal(j.T)
	command := rig.NewAgent(j.T, j.Bucket).Command("prune", "--keep=last=1", "--deleted", j.Bucket.URL(rig.Prefix))
	command.Stdin, command.Stdout, command.Stderr = terminal.Device, terminal.Device, terminal.Device
	run, err := child.Start(command)
	j.Must(err)
	j.T.Cleanup(run.Kill)
	rig.Eventually(j.T, "it asks", func() bool { return strings.Contains(terminal.Screen.String(), "[y/N]") })
	meanwhile()
	_, err = fmt.Fprintln(terminal.Keyboard, answer)
	j.Must(err)
	rig.Eventually(j.T, "it ends", run.Exited)
	return run.Wait().ExitCode()
}

func TestOnlyWhatWasShownIsRemoved(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"returns": "1", "leaves": "2"})
	storeEdits(j, 1)
	putBack := takeOut(j, "returns")
	j.Source.Write(rig.Files{"f": "shown as the latest"})
	shown := j.StoreMoment()
	var later []rig.Moment
	exit := ask(j, func() {
		putBack()
		j.Source.Remove("leaves")
		later = storeEdits(j, 2)
	}, "y")
	rig.WantEqual(t, "the exit code", exit, 0)
	wantVersions(j, "f", 3)
	wantMoments(j, append(later, shown)...)
}
