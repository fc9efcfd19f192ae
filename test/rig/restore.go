package rig

import (
	"path/filepath"
	"testing"
	"time"
)

// Restored is a run of agent restore, and the folder that it was given.
type Restored struct {
	T    testing.TB
	Run  Result
	Tree *Tree
}

// Restore runs on a new machine, into a folder that does not exist yet.
func Restore(t testing.TB, target Target, location string, flags ...string) Restored {
	t.Helper()
	into := filepath.Join(Dir(t), "restored")
	run := NewAgent(t, target).Run(append([]string{"restore", "--json", location, into}, flags...)...)
	return Restored{T: t, Run: run, Tree: TreeAt(t, into)}
}

// Restore asks for a name in the job's tree, or for all of it. It goes past the proxy and its faults.
func (j *Job) Restore(name string, flags ...string) Restored {
	j.T.Helper()
	return Restore(j.T, j.Bucket, j.Bucket.URL(Key(name)), flags...)
}

// WantRestorable requires that a restore under default settings gives the job's source.
func (j *Job) WantRestorable() Restored {
	j.T.Helper()
	return j.Restore("").WantExact(j.Source.Root)
}

// WantExact requires a success, and a tree that differs in nothing from the folder.
func (r Restored) WantExact(original string) Restored {
	r.T.Helper()
	r.Run.WantExit(0)
	WantSameTree(r.T, original, r.Tree.Root)
	return r
}

func (r Restored) WantFiles(exit int, files Files) Restored {
	r.T.Helper()
	r.Run.WantExit(exit)
	r.Tree.WantFiles(files)
	return r
}

// WantSameTree compares times to the nanosecond, since a whole test may take less than a second. The flags are rsync's.
func WantSameTree(t testing.TB, original, restored string, flags ...string) {
	t.Helper()
	args := append([]string{"-ancHAXi", "--delete", "--modify-window=-1", original + "/", restored + "/"}, flags...)
	if changes := Exec(t, "rsync", args...); changes != "" {
		t.Fatalf("rsync would change:\n%s", changes)
	}
}

// Snapshot copies the tree with all its attributes.
func (tr *Tree) Snapshot() *Tree {
	tr.t.Helper()
	copied := NewTree(tr.t, nil)
	Exec(tr.t, "cp", "-a", tr.Root+"/.", copied.Root)
	return copied
}

// Moment is a time at which a job had stored its source, and a copy of that source.
type Moment struct {
	Time time.Time
	Tree *Tree
}

// At is the time as --at takes it.
func (m Moment) At() string { return m.Time.Format(time.RFC3339Nano) }

// StoreMoment makes a one-off run, which must succeed.
func (j *Job) StoreMoment(flags ...string) Moment {
	j.T.Helper()
	j.Sync(flags...).WantExit(0)
	return Moment{Time: time.Now(), Tree: j.Source.Snapshot()}
}

// AwaitMoment is StoreMoment for a job whose daemon is running.
func (j *Job) AwaitMoment() Moment {
	j.T.Helper()
	j.Run("status", "--wait").WantExit(0)
	return Moment{Time: time.Now(), Tree: j.Source.Snapshot()}
}
