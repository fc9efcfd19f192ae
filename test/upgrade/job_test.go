//go:build upgrade

package upgrade

import (
	"slices"
	"testing"

	"sync-agent/test/rig"
)

const (
	partSize = 5 * rig.MiB
	oddName  = "caf\xe9/a b+%20é.txt"
	// treeFiles is the number of files and links in newTree.
	treeFiles = 6
)

// newTree has one of each kind of thing that is stored in its own way. All but "stays" is under "all/".
func newTree(t *testing.T) *rig.Tree {
	t.Helper()
	tree := rig.NewTree(t, rig.Files{
		"stays":               "never changes",
		"all/plain":           "plain",
		"all/large":           rig.Random(1, 2*partSize+1),
		"all/link.rclonelink": "plain",
		"all/" + oddName:      "odd",
		"all/private/secret":  "secret",
		"all/empty/":          "",
	})
	tree.Chmod("all/private", 0o700)
	rig.Exec(t, "setfattr", "-n", "user.origin", "-v", "scanner", tree.Path("all/plain"))
	return tree
}

// editAll changes all that is under "all/". The files get an old mtime, so that each is a conflict unless the
// agent knows the object for its own.
func editAll(t *testing.T, tree *rig.Tree) {
	t.Helper()
	edits := rig.Files{
		"all/plain":          "edited",
		"all/large":          "edit" + tree.Files()["all/large"][4:],
		"all/" + oddName:     "edited",
		"all/private/secret": "edited",
	}
	tree.Write(edits)
	for name := range edits {
		tree.SetModTime(name, rig.LongAgo)
	}
	tree.Write(rig.Files{"all/link.rclonelink": "large"})
	tree.Chmod("all/private", 0o750)
}

// job is a mirror that the released agent runs until upgrade is called.
type job struct {
	t     *testing.T
	agent *rig.Agent
	ends  []string // the source and the destination
}

func newJob(t *testing.T, released string, target rig.Target, source, destination string) *job {
	t.Helper()
	agent := rig.NewAgent(t, target).Setenv("SYNCAGENT_PART_SIZE", "5MiB").Setenv("SYNCAGENT_DELETES", "mirror")
	agent.Program = released
	return &job{t: t, agent: agent, ends: []string{source, destination}}
}

func (j *job) args(first ...string) []string { return slices.Concat(first, j.ends) }

func (j *job) sync(want rig.Counts) rig.Summary {
	j.t.Helper()
	return j.agent.Sync(j.ends...).WantCounts(want).WantExit(0).Summary()
}

func (j *job) verify() {
	j.t.Helper()
	j.agent.Run(j.args("verify")...).WantExit(0)
	j.agent.Run(j.args("verify", "--deep")...).WantExit(0)
}

type status struct {
	Job, Source, Destination, State        string
	Files, Bytes, Orphans, Backlog, Failed int64
	LastScan                               string `json:"last_scan"`
	LastAudit                              string `json:"last_audit"`
}

// status is zero until the job has a state.
func (j *job) status() status {
	j.t.Helper()
	lines := rig.Lines[status](j.agent.Run("status", "--json"), "status")
	if len(lines) != 1 {
		return status{}
	}
	return lines[0]
}

type failure struct{ Path, Cause, Cure string }

func (j *job) failures() []failure {
	j.t.Helper()
	return rig.Lines[failure](j.agent.Run("status", "--failed", "--json"), "failure")
}

// upgrade switches to today's agent, which must tell the same of the job before it has synced anything.
func (j *job) upgrade() {
	j.t.Helper()
	wantStatus := j.status()
	wantFailures := j.failures()
	if wantStatus.Files == 0 || int64(len(wantFailures)) != wantStatus.Failed {
		j.t.Fatalf("the released agent reports %+v and the failures %+v", wantStatus, wantFailures)
	}
	j.agent.Program = ""
	if got := j.status(); got != wantStatus {
		j.t.Fatalf("after the upgrade the status is\n%+v, want\n%+v", got, wantStatus)
	}
	if got := j.failures(); !slices.Equal(got, wantFailures) {
		j.t.Fatalf("after the upgrade the failures are\n%+v, want\n%+v", got, wantFailures)
	}
	j.agent.Run(j.args("status")...).WantStdout(wantStatus.Job)
}

// wantRestore restores the prefix p/ with today's agent, as on a new machine.
func wantRestore(t *testing.T, bucket *rig.Bucket, want *rig.Tree) {
	t.Helper()
	restored := rig.Dir(t)
	rig.NewAgent(t, bucket).Sync(bucket.URL("p"), restored).WantExit(0)
	rig.WantRestored(t, want.Root, restored)
}
