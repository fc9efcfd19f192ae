//go:build fleet

package fleet

import (
	"fmt"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// ownDisk starts a worker that has one folder mounted in the place of another.
func (g *group) ownDisk(folder, place string) {
	machine := g.machine()
	script := fmt.Sprintf("#!/bin/sh\nexec unshare --mount sh -c 'mount --bind %s %s && exec %s \"$@\"' worker \"$@\"\n",
		folder, place, machine.Program)
	machine.Program = machine.WriteFile("worker", script)
	rig.Exec(g.t, "chmod", "+x", machine.Program)
	g.startOn(machine, "worker").AwaitOutput("waiting for shards")
}

// withTwoViews has two workers store a shard each. One of them sees a copy of the folder, which is returned, in its place.
func (g *group) withTwoViews(proxy *rig.Proxy, folder *rig.Tree) *rig.Tree {
	other := folder.Snapshot()
	g.ownDisk(folder.Root, folder.Root)
	g.ownDisk(other.Root, folder.Root)
	eachHasOne := proxy.On(s3op.PutObject).Hold()
	client := g.start("run", "--shards", "2")
	eachHasOne.Await(2)
	eachHasOne.Release()
	client.Wait().WantExit(0)
	return other
}

const disagreement = "in the source and"

func TestASourceThatIsEmptyOnOneWorkerDeletesNothing(t *testing.T) {
	t.Parallel()
	b, proxy := newMirror(t, rig.Files{"a": "1", "b": "2"})
	other := b.group.withTwoViews(proxy, b.source)

	other.Remove("a")
	other.Remove("b")
	b.group.run("run").WantExit(3).WantStderr(disagreement, "does not bear out that the files have left")
	b.wantMirrored()

	// Nor if the files are no longer as that worker has recorded them.
	b.source.Write(rig.Files{"a": "edited", "b": "edited"})
	b.group.run("run").WantExit(3).WantStderr(disagreement)
	rig.WantEqual(t, "the number of deletions", proxy.Count(s3op.DeleteObject, s3op.DeleteObjects), 0)

	b.source.Remove("a")
	other.Write(rig.Files{"b": "edited"})
	other.SetModTime("b", rig.LongAgo)
	b.source.SetModTime("b", rig.LongAgo)
	b.sync()
	b.wantMirrored()
}

func TestAFileThatComesBackIsNoDisagreement(t *testing.T) {
	t.Parallel()
	b := &backup{t: t, source: rig.NewTree(t, rig.Files{"a": "1", "b": "2"}), bucket: rig.NewBucket(t)}
	proxy := rig.NewProxy(t, b.bucket)
	b.group = newGroup(t, proxy, b.source.Root, b.bucket.URL("p"))
	other := b.group.withTwoViews(proxy, b.source)

	for _, view := range []*rig.Tree{b.source, other} {
		view.Remove("a")
		view.Write(rig.Files{"c": "3"})
	}
	hold := proxy.On(s3op.PutObject).Key("p/c").Hold()
	client := b.group.start("run")
	hold.Await(1)
	client.Eventually("the first shard has been scanned", func() bool { return b.group.status().ShardsDone == 1 })
	b.source.Write(rig.Files{"a": "again"})
	other.Write(rig.Files{"a": "again"})
	hold.Release()
	client.Wait().WantExit(0)
}

func TestASourceThatIsEmptyOnOneWorkerIsNotVerified(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "1", "b": "2"})
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	g := newGroup(t, proxy, source.Root, bucket.URL("p"), "catalog: false")
	other := g.withTwoViews(proxy, source)

	other.Remove("a")
	other.Remove("b")
	half := verdictOf(g.run("verify").WantExit(3).WantStdout(disagreement))
	rig.WantEqual(t, "the verdict", half, verdict{Found: 1, Same: 1, Extra: 1})

	source.Remove("a")
	source.Remove("b")
	none := verdictOf(g.run("verify").WantExit(3).WantStdout("the source has no files"))
	rig.WantEqual(t, "the verdict", none, verdict{Extra: 2})
}

func TestAListThatIsShorterOnOneWorkerDeletesNothing(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "1", "b": "2"})
	lists := rig.NewTree(t, rig.Files{"list": source.Path("a") + "\n" + source.Path("b") + "\n"})
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	g := newGroup(t, proxy, "urls:"+lists.Path("list"), bucket.URL("p"), "listBase: "+source.Root, "deletes: mirror")
	other := g.withTwoViews(proxy, lists)

	// Whichever shard that worker has, it is left with a line.
	source.Write(rig.Files{"0": "3", "z": "4"})
	other.Write(rig.Files{"list": source.Path("0") + "\n" + source.Path("z") + "\n"})
	g.run("run").WantExit(3).WantStderr(disagreement)
	rig.WantEqual(t, "the number of deletions", proxy.Count(s3op.DeleteObject, s3op.DeleteObjects), 0)
}
