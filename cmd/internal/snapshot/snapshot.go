// Package snapshot runs a job's snapshotCommand before a pass, and its snapshotReleaseCommand after it.
//
// A note of each snapshot is on the disk before the snapshot is made, and stays until
// it is released (release.go). What the command prints is checked before anything is read (folder.go).
package snapshot

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"sync-agent/cmd/internal/hook"
	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/watcher/localfs"
)

// Taker makes one job's snapshots, one at a time.
type Taker struct {
	Config *configs.Job
	// Source is the job's source as it was given, and Tree the tree there.
	Source string
	Tree   *localfs.Tree
	State  *state.DB
	Note   func(events.Note)

	held bool
}

// maxUnreleased keeps a release that always fails from filling the disk.
const maxUnreleased = 10

// Take releases what earlier passes have left, and then has the tree read a new snapshot until
// release is called. It makes none while one is held, or if the job has no snapshotCommand.
func (t *Taker) Take(ctx context.Context) (release func(), err error) {
	if t.held {
		return func() {}, nil
	}
	leftovers, err := t.ReleaseLeftovers(ctx)
	if err != nil || !t.Config.TakesSnapshots() {
		return func() {}, err
	}
	if len(leftovers) >= maxUnreleased {
		return nil, entry.Refusal(fmt.Sprintf("%d snapshots could not be released, so no more are made", len(leftovers)),
			"mend snapshotReleaseCommand")
	}
	note := state.Snapshot{Name: newName(), Release: t.Config.SnapshotReleaseCommand}
	if err := t.save(leftovers, note); err != nil {
		return nil, err
	}
	release = func() {
		t.held = false
		t.Tree.LeaveSnapshot()
		t.releaseLatest(context.WithoutCancel(ctx), leftovers, note)
	}
	if err := t.open(ctx, leftovers, &note); err != nil {
		release() // the command may have got halfway
		return nil, err
	}
	t.held = true
	return release, nil
}

// newName gives one that btrfs, LVM and ZFS all take.
func newName() string {
	return "sync-agent-" + time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
}

// save notes the latest snapshot only if there is a command to release it.
func (t *Taker) save(leftovers []state.Snapshot, latest state.Snapshot) error {
	if len(latest.Release) == 0 {
		return nil
	}
	return t.State.SaveSnapshots(append(slices.Clip(leftovers), latest))
}

// open makes the snapshot, and fills in the note's folder as soon as that is safe to release.
func (t *Taker) open(ctx context.Context, leftovers []state.Snapshot, note *state.Snapshot) error {
	before := t.lookBefore(leftovers)
	var printed output
	command := t.command(t.Config.SnapshotCommand, note)
	command.Stdout = &printed
	if err := command.Run(ctx); err != nil {
		return fmt.Errorf("snapshotCommand failed, so nothing is sent: %w", err)
	}
	folder, err := printed.folder()
	if err != nil {
		return err
	}
	if localfs.RealPath(folder) == t.Tree.Top() {
		t.warn("snapshotCommand printed the source itself, so the live files are read")
		return nil
	}
	if err := t.checkApart(folder); err != nil {
		return err
	}
	note.Folder = entry.Path(folder)
	if err := t.save(leftovers, *note); err != nil {
		return err
	}
	return t.read(folder, before)
}

func (t *Taker) command(argv []string, note *state.Snapshot) hook.Command {
	return hook.Command{
		Argv: argv,
		Env: []string{
			"SNAPSHOT_JOB=" + t.Config.Name,
			"SNAPSHOT_SOURCE=" + t.Source,
			"SNAPSHOT_NAME=" + note.Name,
			"SNAPSHOT_FOLDER=" + string(note.Folder),
		},
		Timeout:     time.Duration(t.Config.SnapshotTimeout),
		TimeoutCure: "find what it waits for, or raise snapshotTimeout",
	}
}

func (t *Taker) warn(format string, args ...any) {
	t.Note(events.Note{Kind: events.Warning, Text: fmt.Sprintf(format, args...)})
}
