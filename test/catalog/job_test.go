package catalog

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

const (
	mirror    = "--set=deletes=mirror"
	audit     = "--set=auditInterval=1ms"
	noCatalog = "--set=catalog=false"
	namedJob  = "--set=jobId=files"

	catalogFolder = rig.ReservedFolder + "/catalog/"
)

var allWrites = append([]s3op.Op{s3op.PutCatalog}, s3op.Writes...)

var denied = rig.Fail(http.StatusForbidden, "AccessDenied")

// store makes a one-off run, which must succeed.
func store(j *rig.Job, flags ...string) rig.Result {
	j.T.Helper()
	return j.Sync(flags...).WantExit(0)
}

// newJobWithADeletion has stored three files, and then that docs/deleted is gone.
func newJobWithADeletion(t *testing.T, flags ...string) *rig.Job {
	t.Helper()
	j := rig.NewJob(t, rig.Files{"top": "1", "docs/stays": "2", "docs/deleted": "3"}, flags...)
	store(j)
	j.Source.Remove("docs/deleted")
	store(j)
	return j
}

// onAnotherServer returns a job with the same destination, and a source and a state of its own.
func onAnotherServer(j *rig.Job, source *rig.Tree, flags ...string) *rig.Job {
	j.T.Helper()
	other := *j
	other.Source = source
	other.Agent = rig.NewAgent(j.T, j.Proxy)
	other.Ends = []string{source.Root, j.Ends[1]}
	other.Flags = flags
	return &other
}

func wantLeftOut(r rig.Restored, files int) {
	r.T.Helper()
	type summary struct {
		LeftOut int `json:"left_out"`
	}
	if got := rig.Lines[summary](r.Run, "summary"); !slices.Equal(got, []summary{{files}}) {
		r.T.Fatalf("the summaries are %+v, want one with %d files left out", got, files)
	}
}

// catalogKeys are those of the job's prefix, newest first.
func catalogKeys(j *rig.Job) []string {
	j.T.Helper()
	return j.Bucket.Keys(rig.Key(catalogFolder))
}

// said is all that a run has printed.
func said(run rig.Result) string { return run.Stdout + run.Stderr }

func wantSaid(t testing.TB, run rig.Result, text string) {
	t.Helper()
	if !strings.Contains(said(run), text) {
		t.Fatalf("the run does not say %q", text)
	}
}

func wantNotSaid(t testing.TB, run rig.Result, text string) {
	t.Helper()
	if strings.Contains(said(run), text) {
		t.Fatalf("the run says %q", text)
	}
}

func hardLink(t testing.TB, tree *rig.Tree, existing, name string) {
	t.Helper()
	rig.Must(t, os.Link(tree.Path(existing), tree.Path(name)))
}

// setLargeAttribute gives a path more than an object's metadata can hold, and less than ext4 can.
func setLargeAttribute(t testing.TB, tree *rig.Tree, name string, seed uint64) {
	t.Helper()
	rig.Must(t, unix.Setxattr(tree.Path(name), "user.large", []byte(rig.Random(seed, 3000)), 0))
}

// addEveryKind puts in a tree all that plain objects cannot say, or that only their metadata says.
func addEveryKind(t testing.TB, tree *rig.Tree) {
	t.Helper()
	tree.Write(rig.Files{
		"kinds/private/key": "secret", "kinds/script": "#!/bin/sh", "kinds/empty/": "", "kinds/nothing": "",
		"kinds/link" + rig.LinkSuffix: "script", "kinds/caf\xe9/men\xfc": "latin-1", "kinds/tagged": "tagged",
	})
	hardLink(t, tree, "kinds/script", "kinds/private/script")
	setLargeAttribute(t, tree, "kinds/tagged", 1)
	setLargeAttribute(t, tree, "kinds/empty", 2)
	tree.Chmod("kinds/script", 0o755)
	tree.Chmod("kinds/private", 0o700)
	tree.SetModTime("kinds/private", rig.LongAgo)
	tree.SetModTime("kinds/tagged", rig.LongAgo)
}
