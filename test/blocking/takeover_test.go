package blocking

import (
	"os"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestANameChangesHandsWithinOneRun(t *testing.T) {
	t.Parallel()
	inEachScene(t, func(_ *testing.T, s *scene) {
		for _, form := range []rig.Files{asFile, asFolder, asFile, asLink, asFolder, asLink, asFile} {
			s.become(form)
			s.sync()
		}
		s.WantSync(rig.Counts{Skip: 2}, "--set=auditInterval=1ms")
	})
}

func TestANameThatWasGivenUpIsTakenInALaterRun(t *testing.T) {
	t.Parallel()
	inEachScene(t, func(_ *testing.T, s *scene) {
		for _, form := range []rig.Files{asFile, nil, asFolder, nil, asFile, nil, asFolder, nil, asLink, nil, asFolder} {
			s.become(form)
			s.sync()
		}
	})
}

func TestTheDaemonMakesWayWhileDeletionsAreDelayed(t *testing.T) {
	t.Parallel()
	inEachScene(t, func(_ *testing.T, s *scene) {
		s.Set("settle=100ms", "rescanInterval=0", "deleteDelay=1h")
		s.Start()
		for _, form := range []rig.Files{asFile, asFolder, asFile, nil, asFolder, nil, asLink, asFile} {
			s.become(form)
			if form == nil {
				s.AwaitStatus("it has been missed", func(status rig.Status) bool { return status.Orphans == status.Files-1 })
			}
			s.awaitLiveFiles()
			s.wantNothingLost()
		}
		rig.WantEqual(s.T, "deletions", s.Status().Run.Counts.Deleted, 0)
	})
}

func TestAMirrorMakesWayWhileDeletionsAreHeld(t *testing.T) {
	t.Parallel()
	const count = 101 // fewer are never held
	for _, destination := range []string{"bucket", "directory"} {
		t.Run(destination, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, destination, "mirror")
			s.become(largeFolder(count))
			s.sync()
			s.become(asFile)

			s.WantSync(rig.Counts{OK: 1, Skip: 1}, "--set=deletes=keep", "--dry-run")
			s.Sync().WantExit(3).WantCounts(rig.Counts{OK: 1, Skip: 1}).WantStdout(`"deletes_held":101`)
			s.wantLiveFiles()
			s.wantNothingLost()

			s.Run("confirm-deletes").WantExit(0)
			s.sync().WantCounts(rig.Counts{Skip: 2, Deleted: count})
		})
	}
}

func TestAMirrorThatWasTakenUpFromTheCatalogDeletesNothingUnconfirmed(t *testing.T) {
	t.Parallel()
	s := newScene(t, "bucket", "mirror")
	s.become(asFolder)
	s.sync()
	s.LoseState()
	s.become(asFile)
	s.Sync().WantExit(3).WantStdout(`"deletes_held":4`)
	s.wantLiveFiles()
	s.wantNothingLost()

	s.Run("confirm-deletes").WantExit(0)
	s.sync()
}

func TestSwitchingGitBranches(t *testing.T) {
	t.Parallel()
	inEachScene(t, func(t *testing.T, s *scene) {
		repository := rig.Dir(t)
		git := func(args ...string) {
			settings := []string{"-c", "user.name=a", "-c", "user.email=a@example.org", "--git-dir", repository, "--work-tree", s.Source.Root}
			rig.Exec(t, "git", append(settings, args...)...)
		}
		git("init")
		for branch, form := range map[string]rig.Files{"file": asFile, "folder": asFolder, "link": asLink} {
			git("checkout", "--orphan", branch)
			s.become(form)
			git("add", "--all")
			git("commit", "--message", branch)
		}
		s.Set("settle=10ms", "rescanInterval=0", "deleteDelay=1h")
		s.Start()
		// Some switches follow each other at once, while the agent is at work on the last.
		for _, branches := range [][]string{{"folder"}, {"link"}, {"file"}, {"folder", "file", "folder"}, {"file", "folder", "link", "file"}} {
			for _, branch := range branches {
				git("checkout", "--force", branch)
			}
			s.awaitLiveFiles()
			s.wantNothingLost()
		}
	})
}

func TestAFolderAndALinkOfItsNameBothStayInABucket(t *testing.T) {
	t.Parallel()
	s := newScene(t, "bucket", "keep")
	s.become(asFolder)
	s.sync()
	s.Source.Rename("out", "out-1.2")
	s.Must(os.Symlink("out-1.2", s.Source.Path("out")))
	s.sync()
	s.wantInPlace("out/a", "first")
	rig.WantEqual(t, "objects set aside", len(s.setAside()), 0)
}

func TestAFileThatTakesItsFoldersNameIsNotSentAgain(t *testing.T) {
	t.Parallel()
	s := newScene(t, "bucket", "keep")
	s.become(rig.Files{"out/large": rig.Random(1, rig.MiB)})
	s.sync()
	s.Source.Rename("out/large", "large")
	s.Source.Remove("out")
	s.Source.Rename("large", "out")
	s.sync()
	rig.WantEqual(t, "uploads", len(s.Puts("out").Requests()), 0)
}

func TestANewFileWithNothingInItsWayCostsNoLook(t *testing.T) {
	t.Parallel()
	s := newScene(t, "bucket", "keep")
	s.Source.Write(rig.Files{"outer": "a longer name", "ou/t": "a shorter one"})
	s.sync()
	s.Source.Remove("outer")
	s.Source.Remove("ou")
	s.become(asFolder)
	s.sync()
	rig.WantEqual(t, "requests for the folder's name", len(s.Proxy.On().Key(rig.Key("out")).Requests()), 0)
	s.WantRequests(0, s3op.CopyObject, s3op.DeleteObject)
}

func TestANameChangesHandsInASourceBucket(t *testing.T) {
	t.Parallel()
	for _, deletes := range []string{"keep", "mirror"} {
		t.Run(deletes, func(t *testing.T) {
			t.Parallel()
			upload := newScene(t, "bucket", "mirror")
			download := newScene(t, "directory", deletes)
			download.Source = upload.Source
			download.Agent = rig.NewAgent(t, upload.Bucket)
			download.Ends[0] = upload.Ends[1]
			for _, form := range []rig.Files{asFolder, asFile, nil, asFolder, asLink, nil, asFolder, nil, asFile} {
				upload.become(form)
				upload.sync()
				download.sync()
			}
		})
	}
}

func TestASourceBucketMayHaveAFileAndAFolderOfOneName(t *testing.T) {
	t.Parallel()
	source := rig.NewFakeBucket(t)
	target := rig.NewFakeBucket(t)
	agent := rig.NewAgent(t, nil)
	for _, files := range []rig.Files{{"a": "1", "b/f": "2"}, {"a/f": "3", "b": "4"}} {
		source.PutFiles("p", files)
		agent.Sync(rig.CopyArgs(source, source, target, target)...).WantExit(0)
		target.WantFiles("q", source.Files("p"))
	}
}
