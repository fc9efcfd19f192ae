package catalog

import (
	"net/http"
	"os"
	"path/filepath"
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

// restored is a run of agent restore, and the folder that it was given.
type restored struct {
	run  rig.Result
	tree *rig.Tree
	t    testing.TB
}

// restoreFrom runs on a new machine, into a folder that does not exist yet.
func restoreFrom(t testing.TB, target rig.Target, location string, flags ...string) restored {
	t.Helper()
	into := filepath.Join(rig.Dir(t), "restored")
	run := rig.NewAgent(t, target).Run(append([]string{"restore", "--json", location, into}, flags...)...)
	return restored{run: run, tree: rig.TreeAt(t, into), t: t}
}

// restore asks for a name in the job's tree, or for all of it. It goes past the proxy and its faults.
func restore(j *rig.Job, name string, flags ...string) restored {
	j.T.Helper()
	return restoreFrom(j.T, j.Bucket, j.Bucket.URL(rig.Key(name)), flags...)
}

// wantExact requires a success, and a tree that differs in nothing from the folder.
func (r restored) wantExact(original string) restored {
	r.t.Helper()
	r.run.WantExit(0)
	wantSameTree(r.t, original, r.tree.Root)
	return r
}

func (r restored) wantFiles(exit int, files rig.Files) restored {
	r.t.Helper()
	r.run.WantExit(exit)
	r.tree.WantFiles(files)
	return r
}

func (r restored) wantLeftOut(files int) {
	r.t.Helper()
	type summary struct {
		LeftOut int `json:"left_out"`
	}
	if got := rig.Lines[summary](r.run, "summary"); !slices.Equal(got, []summary{{files}}) {
		r.t.Fatalf("the summaries are %+v, want one with %d files left out", got, files)
	}
}

// wantSameTree compares times to the nanosecond, since a whole test may take less than a second.
func wantSameTree(t testing.TB, original, restored string) {
	t.Helper()
	changes := rig.Exec(t, "rsync", "-ancHAXi", "--delete", "--modify-window=-1", original+"/", restored+"/")
	if changes != "" {
		t.Fatalf("rsync would change:\n%s", changes)
	}
}

// wantRestorable requires that a restore under default settings gives the job's source.
func wantRestorable(j *rig.Job) restored {
	j.T.Helper()
	return restore(j, "").wantExact(j.Source.Root)
}

// snapshot copies a folder with all its attributes.
func snapshot(t testing.TB, dir string) *rig.Tree {
	t.Helper()
	copied := rig.NewTree(t, nil)
	rig.Exec(t, "cp", "-a", dir+"/.", copied.Root)
	return copied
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
