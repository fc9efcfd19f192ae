package test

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
	j := newOnceJob(t, kept)
	j.source.Write(rig.Files{"bin/x": "", "bin/z": "", ".git/config": "", "a/b.tmp": "", "cache/f": "", "scratch/f": "", "odd [1]/f": ""})
	list := j.agent.WriteFile("list", "\ufeff*.tmp\r\n# a comment\r\n\r\n!keep.tmp\r\ncache/ \r\n")
	j.want(rig.Counts{OK: 4, ConditionNotMatch: 6}, "-D", "excludeFrom="+list, "--exclude", "/bin", "--exclude", ".git",
		"--exclude", j.source.Path("scratch"), "--exclude", j.source.Path("odd [1]"), "--exclude", "tpyo").WantStderr("matched nothing", "tpyo")
	j.bucket.WantFiles(oncePrefix, kept)
}

func TestOnceSendsOnlyWhatIsIncluded(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"a.jpg": "1", "d/b.jpg": "2", "docs/e/c.txt": "3", "d/c.txt": "", "other/c.txt": "", "d/secret.jpg": ""})
	j.want(rig.Counts{OK: 3, ConditionNotMatch: 3}, "-D", "includes=*.jpg,/docs", "--exclude", "secret*")
	j.bucket.WantFiles(oncePrefix, rig.Files{"a.jpg": "1", "d/b.jpg": "2", "docs/e/c.txt": "3"})
	onceEqual(t, "the number of keys under other/", len(j.bucket.Keys("p/other/")), 0)
}

func TestOnceNeverTouchesWhatIsExcluded(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"f": "1", "later/f": "2", "lost+found/x": "", "locked": "", "broken.rclonelink": "nowhere"},
		"--exclude", "lost+found/", "--exclude", "locked", "--exclude", "broken", "-D", "symlinks=follow", "-D", "deletes=mirror")
	j.agent.Unprivileged()
	j.source.Chmod("lost+found", 0)
	j.source.Chmod("locked", 0)
	onceEqual(t, "stderr", j.want(rig.Counts{OK: 2, ConditionNotMatch: 3}).Stderr, "")

	j.source.Remove("later/f")
	j.want(rig.Counts{Skip: 1, ConditionNotMatch: 4}, "--exclude", "later")
	j.bucket.WantFiles(oncePrefix, rig.Files{"f": "1", "later/f": "2"})
}

func TestOnceHoldsBackYoungFiles(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"old": "1", "young": "2", "future": "3"}, "-D", "ignoreModifiedTimeLessThanSeconds=3600")
	j.date("old", onceLongAgo)
	j.date("future", time.Now().AddDate(5, 0, 0))
	j.want(rig.Counts{OK: 1, ConditionNotMatch: 2}).WantStdout(`"too_young":2`)
	j.bucket.WantFiles(oncePrefix, rig.Files{"old": "1"})

	j.date("young", time.Now().Add(-2*time.Hour))
	j.want(rig.Counts{OK: 1, Skip: 1, ConditionNotMatch: 1})
	rig.Eventually(t, "the file from the future is a second old", func() bool {
		return j.sync("-D", "ignoreModifiedTimeLessThanSeconds=1").Summary().OK == 1
	})
}

func TestOnceReadsOnlyRegularFiles(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"f": "1"})
	onceCheck(t, syscall.Mkfifo(j.source.Path("pipe"), 0o644))
	onceCheck(t, syscall.Mknod(j.source.Path("socket"), syscall.S_IFSOCK|0o644, 0))
	onceCheck(t, os.Truncate(j.source.Path("f"), rig.MiB)) // a hole
	onceCheck(t, os.Link(j.source.Path("f"), j.source.Path("second name")))
	j.want(rig.Counts{OK: 2, ConditionNotMatch: 2})
	j.wantMirrored()
}

func TestOnceNeverSendsItsOwnState(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"f": "1"}, "--exclude", "!state")
	j.agent.State = j.source.Path("state")
	j.want(rig.Counts{OK: 1, ConditionNotMatch: 1})
	j.bucket.WantFiles(oncePrefix, rig.Files{"f": "1"})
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
		j := newOnceJob(t, files)
		j.want(rig.Counts{OK: 7})
		j.wantMirrored()
		j.source.Write(rig.Files{"cur.rclonelink": "v2"})
		j.want(rig.Counts{OK: 1, Skip: 6})
		j.wantMirrored()
	})
	t.Run("skip", func(t *testing.T) {
		j := newOnceJob(t, files, "-D", "symlinks=skip")
		j.want(rig.Counts{OK: 1, ConditionNotMatch: 6})
		j.bucket.WantFiles(oncePrefix, rig.Files{"v1/f": content})
	})
	t.Run("follow", func(t *testing.T) {
		j := newOnceJob(t, files, "-D", "symlinks=follow")
		result := j.want(rig.Counts{OK: 3, Fail: 5})
		for path, cause := range map[string]string{"v1/up/": "back", "cur/up/": "back", "broken": "nowhere", "out": "out of", "outdir": "out of"} {
			onceWantFailure(t, result, path, cause)
		}
		want := rig.Files{"v1/f": content, "cur/f": content, "file": content}
		j.bucket.WantFiles(oncePrefix, want)

		j.want(rig.Counts{OK: 2, Skip: 3, ConditionNotMatch: 3}, "-D", "followInto="+outside.Root, "--exclude", "up", "--exclude", "broken")
		want["out"], want["outdir/secret"] = "outside", "outside"
		j.bucket.WantFiles(oncePrefix, want)
	})
}

func TestOnceDoesNotFollowALinkToWhatIsExcluded(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"private/key": "k", "key.rclonelink": "private/key", "dir.rclonelink": "private"})
	j.want(rig.Counts{ConditionNotMatch: 3}, "-D", "symlinks=follow", "--exclude", "/private/")
	j.bucket.WantFiles(oncePrefix, nil)
}

func TestOnceStaysInsideWhenADirectoryTurnsIntoALink(t *testing.T) {
	t.Parallel()
	files, secrets := rig.RandomFiles(1, 10, 8), rig.Files{}
	for name := range files {
		secrets[name] = "a secret"
	}
	j, outside := newOnceJob(t, files, "-D", "concurrency=1"), rig.NewTree(t, secrets)
	hold := j.proxy.On(s3op.PutObject).Hold()
	run := j.start()
	hold.Await(1)
	j.source.Remove("d000")
	onceCheck(t, os.Symlink(outside.Path("d000"), j.source.Path("d000")))
	hold.Release()
	if run.Wait().WantExit(0).Summary().Vanished == 0 {
		t.Fatal("every file had been opened before the swap")
	}
	for name, content := range j.bucket.Files(oncePrefix) {
		if strings.Contains(content, "secret") {
			t.Errorf("%s was read from outside the source", name)
		}
	}
}

func TestOnceFailsWhatItCannotReadAndDeletesNothingForIt(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"dir/f": "1", "blind/f": "2", "file": "3", "fine": "4"}, "-D", "deletes=mirror")
	j.agent.Unprivileged()
	j.want(rig.Counts{OK: 4})
	j.source.Write(rig.Files{"fine": "5"})
	j.source.Chmod("dir", 0)
	j.source.Chmod("blind", 0o444)
	j.source.Chmod("file", 0)
	result := j.want(rig.Counts{OK: 1, Fail: 3})
	onceWantFailure(t, result, "dir/", "permission denied")
	onceWantFailure(t, result, "file", "permission denied")

	j.source.Chmod("dir", 0o755)
	j.source.Chmod("blind", 0o755)
	j.source.Chmod("file", 0o644)
	j.wantMirrored()
	j.want(rig.Counts{Skip: 4})
	j.agent.Run("status", "--json").WantStdout(`"failed":0`, `"backlog":0`)
}

func TestOnceSupersedesLinksWhenItBeginsToFollowThem(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"d/f": "x", "file.rclonelink": "d/f", "dir.rclonelink": "d"})
	j.want(rig.Counts{OK: 3})
	j.want(rig.Counts{OK: 2, Skip: 1}, "-D", "symlinks=follow")
	j.bucket.WantFiles(oncePrefix, rig.Files{"d/f": "x", "file": "x", "dir/f": "x"})
}

func TestOnceExcludesNamesThatAreNotUTF8Exactly(t *testing.T) {
	t.Parallel()
	const temporary, chinese = "\xc1\xd9\xca\xb1", "\xd6\xd0\xce\xc4"
	j := newOnceJob(t, rig.Files{"a\xff": "", "a\xfe": "", temporary + "/f": "", chinese + "/f": ""}, "-D", "nameEncoding=gbk")
	j.want(rig.Counts{OK: 2, ConditionNotMatch: 2}, "--exclude", "a\xff", "--exclude", "临时/")
	j.bucket.WantFiles(oncePrefix, rig.Files{"a%FE": "", "中文/f": ""})
}
