package snapshot

import (
	"strings"
	"syscall"
	"testing"

	"sync-agent/test/rig"
)

func TestASignalReleasesTheSnapshot(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Files{"a": "one"})
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		hold := s.Puts("a").Hold()
		run := s.StartSync(commands(take, release)...)
		hold.Await(1)
		s.wantSnapshots(1)
		run.Signal(signal)
		run.Wait().WantExit(130)
		hold.Drop()
		s.wantSnapshots(0)
	}

	run := s.StartSync(commands(makeSnapshot+"echo halfway >&2; sleep 1000", release)...)
	run.AwaitOutput("halfway\n")
	run.Stop().WantExit(130)
	s.wantSnapshots(0)
}

func TestAStoppingAgentWaitsForASlowRelease(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Files{"a": "one"})
	// It takes longer than the agent gives anything else to stop, and is done only if the agent is still there.
	s.Flags = commands(take, `sleep 5; kill -0 $PPID; `+release)
	s.Set("schedule=@every 24h")
	hold := s.Puts("a").Hold()
	s.Launch()
	hold.Await(1)
	s.Daemon.Stop().WantExit(0)
	s.wantSnapshots(0)
}

func TestTheRunAfterAKillReleasesTheLeftoverFirst(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Files{"a": "one"})
	// The first is killed before it has heard of the folder, the second in the middle of its pass.
	s.Sync(commands(makeSnapshot+"kill -9 $PPID", release)...)
	s.wantSnapshots(1)
	onlyIfNone := `test -z "$(ls "$SNAPSHOTS")"; ` + take
	hold := s.Puts("a").Hold()
	s.StartSync(commands(onlyIfNone, `SNAPSHOT_NAME=$(basename "${SNAPSHOT_FOLDER:-$SNAPSHOT_NAME}"); `+release)...).KillAt(hold, 1)
	s.wantSnapshots(1)

	// The note has the command, so the job need not have it any more.
	s.Start()
	s.wantSnapshots(0)
}

func TestAReleaseThatFailsIsSaidAndTriedAgain(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Files{"a": "one"})
	s.WantSync(rig.Counts{OK: 1}, commands(take, "exit 9")...).WantStderr("snapshotReleaseCommand failed", "exit status 9")
	for range 9 {
		s.WantSync(rig.Counts{Skip: 1}, commands(take, "exit 9")...)
	}
	wantSaid(t, s.Sync(commands(take, "exit 9")...).WantExit(1), "10 snapshots could not be released")
	s.wantSnapshots(10)
	s.WantSync(rig.Counts{Skip: 1}, commands(take, release)...)
	s.wantSnapshots(0)
}

func TestAFirstRunThatFailsKeepsItsNote(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Files{"a": "one"})
	s.Sync(commands(makeSnapshot+"exit 1", "exit 1")...).WantExit(1)
	s.takeSnapshots().WantSync(rig.Counts{OK: 1})
	s.wantSnapshots(0)
}

func TestASnapshotThatWasNeverMadeIsGivenUp(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Files{"a": "one"})
	const strict = `btrfs subvolume delete "$SNAPSHOTS/$SNAPSHOT_NAME"`
	s.Sync(commands("exit 1", strict)...).WantExit(1)
	s.Flags = commands(take, strict)
	s.WantSync(rig.Counts{OK: 1}).WantStderr("is tried again")
	s.WantSync(rig.Counts{Skip: 1}).WantStderr("is not tried again")
	rig.WantEqual(t, "whether it is still tried", strings.Contains(s.Sync().Stderr, "failed"), false)
}

func TestAnUnreleasedSnapshotIsNotTakenForANewOne(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Files{"a": "one"})
	const careless = `btrfs subvolume snapshot -r "$SNAPSHOT_SOURCE" "$SNAPSHOTS/fixed" >&2 || true; echo "$SNAPSHOTS/fixed"`
	s.WantSync(rig.Counts{OK: 1}, commands(careless, "false")...)
	s.Source.Write(rig.Files{"a": "changed"})
	wantSaid(t, s.Sync(commands(careless, "false")...).WantExit(1), "may still be the earlier snapshot")
	s.WantSync(rig.Counts{OK: 1}, commands(careless, `btrfs subvolume delete "$SNAPSHOT_FOLDER"`)...)
	s.WantRestorable()
}
