package snapshot

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestABadCommandSendsAndDeletesNothing(t *testing.T) {
	t.Parallel()
	stored := rig.Files{"a": "one", "dir/b": "two"}
	s := newScene(t, stored)
	s.Set("deletes=mirror")
	s.WantSync(rig.Counts{OK: 2})
	s.Source.Write(rig.Files{"a": "live"})
	s.disk.Write(rig.Files{"file": ""})
	for script, cause := range map[string]string{
		take + "; exit 7":                       "exit status 7",
		makeSnapshot:                            "printed nothing",
		"echo Created; " + take:                 "more than one line",
		"yes | head -c 1000000":                 "more than one line",
		"echo snapshots":                        "not an absolute path",
		`echo "$SNAPSHOTS/missing"`:             "no folder that can be opened",
		`echo "$SNAPSHOTS/../file"`:             "no folder that can be opened",
		`mkdir -p empty; echo "$HOME/empty"`:    "is empty though the source is not",
		`mkdir -p new/lost+found; realpath new`: "is empty though the source is not",
		`dirname "$SNAPSHOT_SOURCE"`:            "holds the source itself",
	} {
		wantSaid(t, s.Sync(commands(script, release)...).WantExit(1), cause)
		s.WantRequests(0, s3op.PutObject)
		s.wantSnapshots(0)
	}
	wantSaid(t, s.Sync("-D", "snapshotCommand=no-such-program --flag").WantExit(1), "no shell reads it")
	s.WantNoDeletes()
	s.Restore("").WantFiles(0, stored)
}

func TestACommandThatHangsIsEndedWithItsChildren(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a": "one"})
	// The child has the agent's stderr, so the run would not end without it.
	j.Flags = script("snapshotCommand", "sleep 1000 & wait")
	wantSaid(t, j.Sync("-D", "snapshotTimeout=200ms").WantExit(1), "ended after 200ms", "snapshotTimeout")
	j.WantRequests(0, s3op.PutObject)
}

func TestOutputAsToolsPrintIt(t *testing.T) {
	t.Parallel()
	s := newScene(t, nil)
	s.Must(os.Symlink(s.snapshots, s.Agent.Home+"/a link"))
	for i, format := range []string{`%s`, `%s\r\n`, `%s/\n\n`} {
		s.Source.Write(rig.Files{fmt.Sprint(i): "text"})
		prints := makeSnapshot + `echo chatter >&2; printf '` + format + `' "$HOME/a link/$SNAPSHOT_NAME"`
		s.WantSync(rig.Counts{OK: 1, Skip: i}, commands(prints, `btrfs subvolume delete "$SNAPSHOT_FOLDER"`)...).WantStderr("chatter")
		s.wantSnapshots(0)
	}
	s.WantRestorable()
}

func TestTheSourceItselfIsNeverGivenToTheRelease(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a": "one"})
	j.Flags = commands(`echo "$SNAPSHOT_SOURCE"`, `echo "released [$SNAPSHOT_FOLDER]"`)
	j.WantSync(rig.Counts{OK: 1}).WantStderr("the live files are read", "released []")
}

func TestASourceThatIsAFolderOfItsSubvolume(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Files{"share/a": "one", "other": "two"})
	s.useSource(s.Source.Path("share"))
	ofParent := `SNAPSHOT_SOURCE=$(dirname "$SNAPSHOT_SOURCE"); ` + take
	wantSaid(t, s.Sync(commands(ofParent, release)...).WantExit(1), "a snapshot of more than the source", "/share")
	s.WantSync(rig.Counts{OK: 1}, commands(ofParent+"/share", release)...)
	s.WantRestorable()
}

func TestASourceThatIsReallyEmptyIsNoError(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Files{"scan": "one"}).takeSnapshots()
	s.Set("deletes=archive")
	s.WantSync(rig.Counts{OK: 1})
	s.Source.Remove("scan")
	s.WantSync(rig.Counts{})
}

func TestAnUnmountedSourceIsStillRefused(t *testing.T) {
	t.Parallel()
	files := rig.Files{"a": "one"}
	s := newScene(t, files).takeSnapshots()
	point := s.subvolume(s.disk.Path("point"))
	rig.TreeAt(t, point).Write(rig.Files{"beneath": "the mount"})
	unmount := rig.Bind(t, s.Source.Root, point)
	s.useSource(point)
	s.WantSync(rig.Counts{OK: 1})
	unmount()
	wantSaid(t, s.Sync().WantExit(1), "is not mounted")
	s.Restore("").WantFiles(0, files)
}

func TestWhatASnapshotLeavesOutIsNamedAndNotDeleted(t *testing.T) {
	t.Parallel()
	for name, nest := range map[string]func(s *scene, dir string){
		"subvolume": func(s *scene, dir string) { s.subvolume(dir) },
		"mount":     func(s *scene, dir string) { rig.Tmpfs(s.T, dir, 1<<20) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, rig.Files{"a": "one"})
			s.Set("deletes=mirror")
			nest(s, s.Source.Path("synced"))
			s.Source.Write(rig.Files{"synced/b": "two"})
			s.WantSync(rig.Counts{OK: 2})
			stored := s.Source.Files()
			nest(s, s.Source.Path("new"))
			s.Source.Write(rig.Files{"new/c": "three"})

			s.takeSnapshots()
			for _, flags := range [][]string{nil, {"-D", "acceptSource=true"}} {
				s.WantSync(rig.Counts{Skip: 1, Fail: 2}, flags...).
					WantFailure("synced/", "the snapshot does not hold").WantFailure("new/", "the snapshot does not hold")
			}
			wantSaid(t, s.Restore("").WantFiles(3, stored).Run, "could not store it")
			s.Sync("--exclude", "/new/", "--exclude", "/synced/").WantExit(0)
			s.Restore("").WantFiles(0, stored)
			s.WantNoDeletes()
		})
	}
}

func TestANestedSubvolumeWhoseSnapshotIsMountedInPlace(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Files{"a": "one"})
	s.subvolume(s.Source.Path("nested"))
	s.Source.Write(rig.Files{"nested/b": "two"})
	s.Flags = commands(
		take+`; cd "$SNAPSHOTS"; btrfs subvolume snapshot -r "$SNAPSHOT_SOURCE/nested" inner >&2; mount --bind inner "$SNAPSHOT_NAME/nested"`,
		`umount "$SNAPSHOT_FOLDER/nested"; btrfs subvolume delete "$SNAPSHOTS/inner" "$SNAPSHOT_FOLDER"`)
	s.WantSync(rig.Counts{OK: 2})
	s.WantSync(rig.Counts{Skip: 2})
	s.WantRestorable()
}

func TestASnapshotThatGoesDuringThePassDeletesNothing(t *testing.T) {
	t.Parallel()
	files := rig.Files{"a": "one", "dir/b": "two"}
	s := newScene(t, files).takeSnapshots()
	s.Set("deletes=mirror")
	s.WantSync(rig.Counts{OK: 2})
	// An audit lists the bucket after the snapshot is made, and before it is read.
	hold := s.Proxy.On(s3op.ListObjects).Where(func(rig.Request) bool {
		made, _ := os.ReadDir(s.snapshots)
		return len(made) > 0
	}).Hold()
	run := s.StartSync("-D", "auditInterval=1ms")
	hold.Await(1)
	rig.Exec(t, "btrfs", slices.Concat([]string{"subvolume", "delete"}, s.wantSnapshots(1))...)
	hold.Release()
	wantSaid(t, run.Wait().WantExit(3), "has gone during the pass")
	s.WantNoDeletes()
	s.WantSync(rig.Counts{Skip: 2})
	s.WantRestorable()
}
