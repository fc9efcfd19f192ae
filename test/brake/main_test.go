// Package brake tests the brake on mass change.
package brake

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	// few files may be overwritten in a day, whatever the cap.
	few = 100
	// many are a mass change in a tree of shareSize.
	many      = few + 10
	shareSize = many + 10
)

var longAgo = time.Now().Add(-30 * 24 * time.Hour).Truncate(time.Second)

func name(i int) string { return fmt.Sprintf("docs/%d/%03d", i/20, i) }

// numbered are the files from one number up to another, of one size for words of one length.
func numbered(word string, from, until int) rig.Files {
	files := rig.Files{}
	for i := from; i < until; i++ {
		files[name(i)] = word + " " + name(i)
	}
	return files
}

func writeOld(tree *rig.Tree, files rig.Files) {
	tree.Write(files)
	for name := range files {
		tree.SetModTime(name, longAgo)
	}
}

// newShare has stored a tree of old files.
func newShare(t *testing.T, bucket *rig.Bucket, settings ...string) *rig.Job {
	t.Helper()
	j := rig.NewDaemonJobOn(t, bucket, nil, settings...)
	writeOld(j.Source, numbered("good", 0, shareSize))
	j.Sync().WantExit(0)
	return j
}

// newHeldShare has met many damaged files, and returns the tree as it was before.
func newHeldShare(t *testing.T) (j *rig.Job, good *rig.Tree) {
	t.Helper()
	j = newShare(t, rig.NewBucket(t))
	good = j.Source.Snapshot()
	j.Source.Write(numbered("evil", 0, many))
	wantHeld(j, many)
	return j, good
}

func wantHeld(j *rig.Job, files int) rig.Result {
	j.T.Helper()
	run := j.Sync().WantExit(3)
	rig.WantEqual(j.T, "the failed files", run.Summary().Fail, files)
	rig.WantEqual(j.T, "the held files", statusOf(j).Held, files)
	return run
}

type status struct {
	Held       int `json:"overwrites_held"`
	Alarms     []string
	MassChange struct {
		Moment               string `json:"last_good_moment"`
		Deleted, Overwritten int
	} `json:"mass_change"`
}

func statusOf(j *rig.Job) status {
	j.T.Helper()
	return rig.Lines[status](j.Run("status", "--json").WantExit(0), "status")[0]
}

func damagedObjects(j *rig.Job) (count int) {
	for _, content := range j.Bucket.Files(rig.Prefix) {
		if strings.HasPrefix(content, "evil") {
			count++
		}
	}
	return count
}

var advisedMoment = regexp.MustCompile(`--at (\d\S+)`)

// wantWayBack requires that status and a plain restore name one moment, which has the good tree. It returns that moment.
func wantWayBack(j *rig.Job, good *rig.Tree) string {
	j.T.Helper()
	moment := statusOf(j).MassChange.Moment
	asked := j.Restore("").Run.WantExit(3)
	rig.WantEqual(j.T, "the advice", advisedMoment.FindString(asked.Stdout+asked.Stderr), "--at "+moment)
	j.Restore("", "--at", moment).WantExact(good.Root)
	return moment
}

func listedByDryRun(j *rig.Job, command string) int {
	j.T.Helper()
	return len(rig.Lines[struct{ Path string }](j.Run(command, "--dry-run", "--json").WantExit(0), "unconfirmed"))
}
