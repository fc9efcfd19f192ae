package once

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestOnceLeavesOutWhatIsExcluded(t *testing.T) {
	t.Parallel()
	kept := rig.Files{"a/bin/y": "1", "keep.tmp": "2", "a/cache": "3", "a/scratch/f": "4"}
	j := rig.NewJob(t, kept)
	j.Source.Write(rig.Files{
		"bin/x": "", "bin/z": "", ".git/config": "", "a/b.tmp": "", "cache/f": "", "scratch/f": "", "odd [1]/f": "",
	})
	list := j.Agent.WriteFile("list", "\ufeff*.tmp\r\n# a comment\r\n\r\n!keep.tmp\r\ncache/ \r\n")
	j.WantSync(rig.Counts{OK: 4, ConditionNotMatch: 6}, "-D", "excludeFrom="+list, "--exclude", "/bin", "--exclude", ".git",
		"--exclude", j.Source.Path("scratch"), "--exclude", j.Source.Path("odd [1]"), "--exclude", "tpyo").
		WantStderr("matched nothing", "tpyo")
	j.Bucket.WantFiles(rig.Prefix, kept)
}

func TestOnceSendsOnlyWhatIsIncluded(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{
		"a.jpg": "1", "d/b.jpg": "2", "docs/e/c.txt": "3", "d/c.txt": "", "other/c.txt": "", "d/secret.jpg": "",
	})
	j.WantSync(rig.Counts{OK: 3, ConditionNotMatch: 3}, "-D", "includes=*.jpg,/docs", "--exclude", "secret*")
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"a.jpg": "1", "d/b.jpg": "2", "docs/e/c.txt": "3"})
	rig.WantEqual(t, "the number of keys under other/", len(j.Bucket.Keys("p/other/")), 0)
}

func TestOnceNeverTouchesWhatIsExcluded(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "1", "later/f": "2", "lost+found/x": "", "locked": "", "broken.rclonelink": "nowhere"},
		"--exclude", "lost+found/", "--exclude", "locked", "--exclude", "broken", "-D", "symlinks=follow", "-D", "deletes=mirror")
	j.Agent.Unprivileged()
	j.Source.Chmod("lost+found", 0)
	j.Source.Chmod("locked", 0)
	rig.WantEqual(t, "stderr", j.WantSync(rig.Counts{OK: 2, ConditionNotMatch: 3}).Stderr, "")

	j.Source.Remove("later/f")
	j.WantSync(rig.Counts{Skip: 1, ConditionNotMatch: 4}, "--exclude", "later")
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"f": "1", "later/f": "2"})
}

func TestOnceHoldsBackYoungFiles(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"old": "1", "young": "2", "future": "3"}, "-D", "ignoreModifiedTimeLessThanSeconds=3600")
	j.Source.SetModTime("old", rig.LongAgo)
	j.Source.SetModTime("future", time.Now().AddDate(5, 0, 0))
	j.WantSync(rig.Counts{OK: 1, ConditionNotMatch: 2}).WantStdout(`"too_young":2`)
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"old": "1"})

	j.Source.SetModTime("young", time.Now().Add(-2*time.Hour))
	j.WantSync(rig.Counts{OK: 1, Skip: 1, ConditionNotMatch: 1})
	rig.Eventually(t, "the file from the future is a second old", func() bool {
		return j.Sync("-D", "ignoreModifiedTimeLessThanSeconds=1").Summary().OK == 1
	})
}

func TestOnceReadsOnlyRegularFiles(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "1"})
	rig.Must(t, syscall.Mkfifo(j.Source.Path("pipe"), 0o644))
	rig.Must(t, syscall.Mknod(j.Source.Path("socket"), syscall.S_IFSOCK|0o644, 0))
	rig.Must(t, os.Truncate(j.Source.Path("f"), rig.MiB)) // a hole
	rig.Must(t, os.Link(j.Source.Path("f"), j.Source.Path("second name")))
	j.WantSync(rig.Counts{OK: 2, ConditionNotMatch: 2})
	j.WantMirrored()
}

func TestOnceNeverSendsItsOwnState(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "1"}, "--exclude", "!state")
	j.Agent.State = j.Source.Path("state")
	j.WantSync(rig.Counts{OK: 1, ConditionNotMatch: 1})
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"f": "1"})
}

func TestOnceLinkModes(t *testing.T) {
	t.Parallel()
	content := rig.Random(1, 100*rig.KiB)
	outside := rig.NewTree(t, rig.Files{"secret": "outside"})
	files := rig.Files{
		"v1/f": content, "cur.rclonelink": "v1", "file.rclonelink": "v1/f", "v1/up.rclonelink": "..",
		"broken.rclonelink": "nowhere", "out.rclonelink": outside.Path("secret"), "outdir.rclonelink": outside.Root,
	}
	t.Run("keep", func(t *testing.T) {
		j := rig.NewJob(t, files)
		j.WantSync(rig.Counts{OK: 7})
		j.WantMirrored()
		j.Source.Write(rig.Files{"cur.rclonelink": "v2"})
		j.WantSync(rig.Counts{OK: 1, Skip: 6})
		j.WantMirrored()
	})
	t.Run("skip", func(t *testing.T) {
		j := rig.NewJob(t, files, "-D", "symlinks=skip")
		j.WantSync(rig.Counts{OK: 1, ConditionNotMatch: 6})
		j.Bucket.WantFiles(rig.Prefix, rig.Files{"v1/f": content})
	})
	t.Run("follow", func(t *testing.T) {
		j := rig.NewJob(t, files, "-D", "symlinks=follow")
		result := j.WantSync(rig.Counts{OK: 3, Fail: 5})
		for path, cause := range map[string]string{
			"v1/up/": "back", "cur/up/": "back", "broken": "nowhere", "out": "out of", "outdir": "out of",
		} {
			result.WantFailure(path, cause)
		}
		want := rig.Files{"v1/f": content, "cur/f": content, "file": content}
		j.Bucket.WantFiles(rig.Prefix, want)

		j.WantSync(rig.Counts{OK: 2, Skip: 3, ConditionNotMatch: 3},
			"-D", "followInto="+outside.Root, "--exclude", "up", "--exclude", "broken")
		want["out"] = "outside"
		want["outdir/secret"] = "outside"
		j.Bucket.WantFiles(rig.Prefix, want)
	})
}

func TestOnceDoesNotFollowALinkToWhatIsExcluded(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"private/key": "k", "key.rclonelink": "private/key", "dir.rclonelink": "private"})
	j.WantSync(rig.Counts{ConditionNotMatch: 3}, "-D", "symlinks=follow", "--exclude", "/private/")
	j.Bucket.WantFiles(rig.Prefix, nil)
}

func TestOnceStaysInsideWhenADirectoryTurnsIntoALink(t *testing.T) {
	t.Parallel()
	files := rig.RandomFiles(1, 10, 8)
	secrets := rig.Files{}
	for name := range files {
		secrets[name] = "a secret"
	}
	j := rig.NewJob(t, files, "-D", "concurrency=1")
	outside := rig.NewTree(t, secrets)
	hold := j.Proxy.On(s3op.PutObject).Hold()
	run := j.StartSync()
	hold.Await(1)
	j.Source.Remove("d000")
	rig.Must(t, os.Symlink(outside.Path("d000"), j.Source.Path("d000")))
	hold.Release()
	if run.Wait().WantExit(0).Summary().Vanished == 0 {
		t.Fatal("every file had been opened before the swap")
	}
	for name, content := range j.Bucket.Files(rig.Prefix) {
		if strings.Contains(content, "secret") {
			t.Errorf("%s was read from outside the source", name)
		}
	}
}

func TestOnceFailsWhatItCannotReadAndDeletesNothingForIt(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"dir/f": "1", "blind/f": "2", "file": "3", "fine": "4"}, "-D", "deletes=mirror")
	j.Agent.Unprivileged()
	j.WantSync(rig.Counts{OK: 4})
	j.Source.Write(rig.Files{"fine": "5"})
	j.Source.Chmod("dir", 0)
	j.Source.Chmod("blind", 0o444)
	j.Source.Chmod("file", 0)
	result := j.WantSync(rig.Counts{OK: 1, Fail: 3})
	result.WantFailure("dir/", "permission denied")
	result.WantFailure("file", "permission denied")

	j.Source.Chmod("dir", 0o755)
	j.Source.Chmod("blind", 0o755)
	j.Source.Chmod("file", 0o644)
	j.WantMirrored()
	j.WantSync(rig.Counts{Skip: 4})
	j.Agent.Run("status", "--json").WantStdout(`"failed":0`, `"backlog":0`)
}

func TestOnceSupersedesLinksWhenItBeginsToFollowThem(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"d/f": "x", "file.rclonelink": "d/f", "dir.rclonelink": "d"})
	j.WantSync(rig.Counts{OK: 3})
	j.WantSync(rig.Counts{OK: 2, Skip: 1}, "-D", "symlinks=follow")
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"d/f": "x", "file": "x", "dir/f": "x"})
}

func TestOnceExcludesNamesThatAreNotUTF8Exactly(t *testing.T) {
	t.Parallel()
	const temporary, chinese = "\xc1\xd9\xca\xb1", "\xd6\xd0\xce\xc4"
	j := rig.NewJob(t, rig.Files{"a\xff": "", "a\xfe": "", temporary + "/f": "", chinese + "/f": ""}, "-D", "nameEncoding=gbk")
	j.WantSync(rig.Counts{OK: 2, ConditionNotMatch: 2}, "--exclude", "a\xff", "--exclude", "临时/")
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"a%FE": "", "中文/f": ""})
}
