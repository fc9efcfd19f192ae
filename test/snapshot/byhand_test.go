package snapshot

import (
	"os"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// byHand is a job whose source is a snapshot of live.
type byHand struct {
	*scene
	live *rig.Tree
}

func newByHand(t *testing.T, files rig.Files) byHand {
	t.Helper()
	s := newScene(t, files)
	h := byHand{scene: s, live: s.Source}
	s.useSource(s.disk.Path("latest"))
	s.Set("deletes=mirror")
	return h
}

// replace takes what btrfs subvolume snapshot does, but for the new snapshot's path.
func (h byHand) replace(args ...string) {
	h.T.Helper()
	if h.Source.Has("") {
		rig.Exec(h.T, "btrfs", "subvolume", "delete", h.Source.Root)
	}
	rig.Exec(h.T, "btrfs", append(append([]string{"subvolume", "snapshot"}, args...), h.Source.Root)...)
}

func TestANewSnapshotByHandAtTheSamePathIsTheSameSource(t *testing.T) {
	t.Parallel()
	h := newByHand(t, rig.Files{"a": "one", "b": "two", "c": "three"})
	h.replace("-r", h.live.Root)
	h.WantSync(rig.Counts{OK: 3})
	h.replace("-r", h.live.Root)
	h.WantSync(rig.Counts{Skip: 3})
	h.WantRequests(0, s3op.PutObject)

	h.live.Write(rig.Files{"a": "changed"})
	h.live.Remove("b")
	h.replace("-r", h.live.Root)
	h.WantSync(rig.Counts{OK: 1, Skip: 1, Deleted: 1})
	h.WantRestorable()
}

func TestAnyOtherSnapshotByHandIsRefused(t *testing.T) {
	t.Parallel()
	h := newByHand(t, rig.Files{"a": "one"})
	older := h.disk.Path("older")
	rig.Exec(t, "btrfs", "subvolume", "snapshot", "-r", h.live.Root, older)
	h.live.Write(rig.Files{"b": "two"})
	h.replace("-r", h.live.Root)
	h.WantSync(rig.Counts{OK: 2})

	h.replace("-r", h.subvolume(h.disk.Path("another")))
	wantSaid(t, h.Sync().WantExit(1), "set snapshotCommand")
	h.replace(h.live.Root)
	wantSaid(t, h.Sync().WantExit(1), "set snapshotCommand")
	rig.Exec(t, "btrfs", "subvolume", "delete", h.Source.Root)
	h.Must(os.Rename(older, h.Source.Root))
	wantSaid(t, h.Sync().WantExit(1), "an older snapshot")
	h.WantNoDeletes()
}

func TestASnapshotByHandNamesItsNestedSubvolumes(t *testing.T) {
	t.Parallel()
	h := newByHand(t, rig.Files{"a": "one"})
	h.subvolume(h.live.Path("nested"))
	h.replace("-r", h.live.Root)
	h.WantSync(rig.Counts{OK: 1, Fail: 1}).WantFailure("nested/", "the snapshot does not hold")
}
