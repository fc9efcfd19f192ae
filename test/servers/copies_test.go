//go:build servers

package servers

import (
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

// Ceph copies whichever version of the original is there.

func TestACopyInPartsOnCephMixesNoVersions(t *testing.T) {
	t.Parallel()
	const twoCopiedParts = 64*rig.MiB + 1
	from := rig.NewBucketOn(t, s3server.Ceph)
	to := rig.NewBucketOn(t, s3server.Ceph)
	first := rig.Random(1, twoCopiedParts)
	second := "X" + first[1:twoCopiedParts-1] + "X"
	from.Put("f", first)
	proxy := rig.NewProxy(t, from)
	agent := rig.NewAgent(t, proxy)
	// A copy that the server refuses as a whole goes in parts, as one of over 256 MiB does.
	proxy.On(s3op.CopyObject).Do(rig.Fail(400, "InvalidRequest"))
	proxy.On(s3op.UploadPartCopy).Nth(2).Do(rig.Call(func(rig.Request) { from.Put("f", second) }))

	agent.Sync(from.URL(""), to.URL(""), "-D", "concurrency=1")
	if got, found := to.Lookup("f"); found && got != second {
		t.Fatal("the copy is not the original")
	}
	agent.Sync(from.URL(""), to.URL("")).WantExit(0)
	to.WantFiles("", rig.Files{"f": second})
}

func TestACopyOfAnotherVersionOnCephIsNotRecordedAsTheFirst(t *testing.T) {
	t.Parallel()
	from := rig.NewBucketOn(t, s3server.Ceph)
	to := rig.NewBucketOn(t, s3server.Ceph)
	from.PutWithMetadata("f", "first", map[string]string{"version": "1"})
	proxy := rig.NewProxy(t, from)
	agent := rig.NewAgent(t, proxy)
	proxy.On(s3op.CopyObject).Times(1).Do(rig.Call(func(rig.Request) {
		from.PutWithMetadata("f", "other", map[string]string{"version": "2"})
	}))
	agent.Sync(from.URL(""), to.URL("")).WantExit(0)
	wantVersion := map[string]string{"first": "1", "other": "2"}[to.Get("f")]
	rig.WantEqual(t, "the metadata that goes with the bytes", to.Head("f").Metadata["version"], wantVersion)
}

func TestARenamedFileOnCephDoesNotGetWhatAnotherWroteAtItsOldKey(t *testing.T) {
	t.Parallel()
	content := rig.Random(1, 300*rig.KiB)
	j := newJob(t, s3server.Ceph, rig.Files{"old": content})
	j.WantSync(rig.Counts{OK: 1})
	j.Source.Rename("old", "new")
	j.Proxy.On(s3op.CopyObject).Times(1).Do(rig.Call(func(rig.Request) { j.Bucket.Put(rig.Key("old"), "theirs") }))
	j.WantSync(rig.Counts{OK: 1})
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"old": "theirs", "new": content})
}

// Ceph's reply to a copy has no version ID, and all these versions have one ETag.
func TestVersionsThatCopiesMadeOnCephComeBackAndArePruned(t *testing.T) {
	t.Parallel()
	j := newJob(t, s3server.Ceph, rig.Files{"f": rig.Random(1, 300*rig.KiB)})
	j.Bucket.KeepVersions()
	j.StoreMoment()
	j.Source.Chmod("f", 0o600)
	j.StoreMoment()
	j.Source.Chmod("f", 0o640)
	copied := j.StoreMoment()
	j.Source.Write(rig.Files{"f": "other bytes"})
	j.StoreMoment()

	j.Prune("last=2").WantExit(0)
	rig.WantEqual(t, "the versions that are left", len(j.Bucket.Versions(rig.Key("f"))), 2)
	j.Proxy.ClearLog()
	rig.Restore(t, j.Agent.Target, j.Bucket.URL(rig.Prefix), "--at", copied.At()).WantExact(copied.Tree.Root)
	j.WantRequests(0, s3op.ListObjectVersions)
}
