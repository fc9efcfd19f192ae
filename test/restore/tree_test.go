package restore

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

// newOddTree has one of everything that a file server has.
func newOddTree(t *testing.T) *rig.Tree {
	tree := rig.NewTree(t, rig.Files{
		"plain.txt": "hello", "empty": "", "large": rig.Random(1, 9*rig.MiB), "medium": rig.Random(2, 300*rig.KiB),
		"a b+c%20#?.txt": "odd", "caf\xe9/na\xefve": "latin1", "é/é": "accents", "void/": "",
		"link.rclonelink": "plain.txt", "dangling.rclonelink": "/nowhere", "private/deep/er/secret": "s",
		"shared/team/doc": "d", "readonly/inner/f": "r", "tool": "#!/bin/sh",
	})
	rig.Must(t, os.WriteFile(tree.Path("real.rclonelink"), []byte("a file with a link's suffix"), 0o644))
	tree.Chmod("private", 0o700)
	tree.Chmod("readonly", 0o555)
	tree.Chmod("tool", 0o750|fs.ModeSetuid)
	rig.Exec(t, "setfacl", "-R", "-m", "u:0:rx,d:g:0:rx", tree.Path("shared"))
	rig.Exec(t, "setfacl", "-b", tree.Path("shared/team/doc")) // it must not inherit one
	rig.Exec(t, "setfattr", "-n", "user.origin", "-v", "0x00ff26", tree.Path("plain.txt"))
	tree.SetModTime("medium", time.Unix(-86400, 250_000_000))
	if os.Chown(tree.Path("private"), 1234, 5678) == nil { // only root can
		rig.Exec(t, "chown", "-R", "1234:5678", tree.Path("private"))
	}
	return tree
}

func TestRestoreBringsBackATreeAsItWas(t *testing.T) {
	t.Parallel()
	source := newOddTree(t)
	bucket := rig.NewBucket(t)
	agent := rig.NewAgent(t, bucket)
	files := agent.Sync(source.Root, bucket.URL("p")).WantExit(0).Summary().OK

	whole := filepath.Join(rig.Dir(t), "not/there/yet")
	agent.Sync(bucket.URL("p"), whole).WantExit(0).WantCounts(rig.Counts{OK: files})
	rig.WantRestored(t, source.Root, whole)
	rig.WantMode(t, whole+"/private", 0o700)
	agent.Sync(bucket.URL("p"), whole).WantExit(0).WantCounts(rig.Counts{Skip: files})

	// This folder has no marker: its owner is known only from one above it.
	alone := filepath.Join(rig.Dir(t), "alone")
	agent.Sync(bucket.URL("p/private/deep"), alone).WantExit(0).WantCounts(rig.Counts{OK: 1})
	rig.WantRestored(t, source.Path("private/deep"), alone)

	// What is lost comes back, attributes follow, and lost state costs no download.
	rig.TreeAt(t, whole).Remove("private")
	source.Chmod("plain.txt", 0o600)
	agent.Sync(source.Root, bucket.URL("p")).WantExit(0)
	time.Sleep(time.Second) // a bucket's times are whole seconds
	source.Chmod("plain.txt", 0o640)
	agent.Sync(source.Root, bucket.URL("p")).WantExit(0)
	agent.Sync(bucket.URL("p"), whole).WantExit(0).WantCounts(rig.Counts{OK: 2, Skip: files - 2})
	rig.WantRestored(t, source.Root, whole)
	rig.NewAgent(t, bucket).Sync(bucket.URL("p"), whole).WantExit(0).WantCounts(rig.Counts{Skip: files})
}

func TestCopiesADirectoryToADirectory(t *testing.T) {
	t.Parallel()
	source := newOddTree(t)
	target := filepath.Join(rig.Dir(t), "copy")
	agent := rig.NewAgent(t, nil)
	agent.Sync(source.Root, target).WantExit(0)
	rig.WantIdentical(t, source.Root, target)

	source.Remove("empty")
	source.Remove("tool")
	source.Remove("link")
	source.Remove("private/deep")
	source.Write(rig.Files{"tool/now/a/folder": "x", "link": "now a file", "plain.txt": "HELLO"})
	agent.Sync("-D", "deletes=mirror", source.Root, target).WantExit(0)
	rig.WantIdentical(t, source.Root, target)

	agent.Sync(source.Root, source.Path("void")).WantExit(1).WantStderr("overlap")
	agent.Sync(source.Path("shared"), source.Root).WantExit(1).WantStderr("overlap")
}

func TestRestoreAsAUserFillsReadOnlyFoldersAndGrantsNothingNew(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	foreign := map[string]string{"uid": "4321", "gid": "4321"}
	put := func(key, body, mode string) {
		foreign["mode"] = mode
		bucket.PutWithMetadata(key, body, foreign)
	}
	put("p/ro/", "", "040555")
	put("p/ro/sub/setuid", "x", "0106775")
	bucket.Put("p/no-mode", "x")
	agent := rig.NewAgent(t, bucket).Unprivileged()
	target := filepath.Join(agent.Home, "out")
	agent.Sync(bucket.URL("p"), target).WantExit(0).WantCounts(rig.Counts{OK: 2})
	if rig.ServerKind() == s3server.SeaweedFS {
		rig.WantMode(t, target+"/ro", 0o700) // a folder whose mode is lost is private
	} else {
		rig.WantMode(t, target+"/ro", 0o555)
	}
	rig.WantMode(t, target+"/no-mode", 0o600)
	info, err := os.Stat(target + "/ro/sub/setuid")
	rig.Must(t, err)
	if info.Mode() != 0o755 {
		t.Fatalf("got %v; want no setuid, no setgid, and no more for our group than for anyone", info.Mode())
	}
}

func TestRestoreStaysInsideItsDirectory(t *testing.T) {
	t.Parallel()
	bucket := rig.NewFakeBucket(t)
	outside := rig.NewTree(t, rig.Files{"victim": "untouched"})
	parent := rig.NewTree(t, rig.Files{"out/planted.rclonelink": outside.Root, "out/over.rclonelink": outside.Path("victim")})
	for _, key := range []string{
		"p/../escaped", "p/a//b", "p/a/./c", "p/planted/victim", "p/" + strings.Repeat("n", 256), "p/good", "p/over",
	} {
		bucket.Put(key, "from the bucket")
	}
	bucket.PutWithMetadata("p/raw", "x", map[string]string{"sync-path": "Li4="}) // ".."
	rig.NewAgent(t, bucket).Sync("-D", "overwrite=always", bucket.URL("p"), parent.Path("out")).
		WantExit(3).WantCounts(rig.Counts{OK: 7, Fail: 1})
	want := rig.Files{
		"out/good": "from the bucket", "out/over": "from the bucket", "out/raw": "x", "out/planted.rclonelink": outside.Root,
	}
	for _, name := range []string{"%2E%2E/escaped", "a/%/b", "a/%2E/c", strings.Repeat("n", 200) + "%~342aaaf5a0fcb18cba413f00ff46ffc9"} {
		want["out/"+name] = "from the bucket"
	}
	parent.WantFiles(want)
	outside.WantFiles(rig.Files{"victim": "untouched"})
}

func TestRestoreKeepsANewerLocalFile(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	target := rig.NewTree(t, rig.Files{"f": "edited here"})
	bucket.PutWithMetadata("p/f", "from backup", map[string]string{"mtime": "1000000000"})
	agent := rig.NewAgent(t, bucket)
	agent.Sync(bucket.URL("p"), target.Root).WantExit(3).WantStdout("conflict")
	if got := target.Files()["f"]; got != "edited here" {
		t.Fatalf("the file holds %q", got)
	}
	agent.Sync(bucket.URL("typo"), target.Root).WantExit(1).WantStderr("holds no objects")
}

func TestRestoreResumesAndShowsNothingUntilComplete(t *testing.T) {
	t.Parallel()
	body := rig.Random(3, 17*rig.MiB)
	source := rig.NewTree(t, rig.Files{"private/big": body})
	bucket := rig.NewBucket(t)
	source.Chmod("private", 0o700)
	rig.NewAgent(t, bucket).Sync(source.Root, bucket.URL("p")).WantExit(0)
	proxy := rig.NewProxy(t, bucket)
	target := filepath.Join(rig.Dir(t), "out")
	agent := rig.NewAgent(t, proxy)
	lastPart := proxy.On(s3op.GetObject).Where(func(r rig.Request) bool {
		return strings.HasPrefix(r.Header.Get("Range"), "bytes=16777216-")
	}).Hold()
	process := agent.Start("sync", "--once", bucket.URL("p"), target)
	lastPart.Await(1)
	process.Eventually("two parts are written", func() bool {
		return strings.Contains(agent.Run("status").Stdout, "16 MiB of 17 MiB")
	})
	process.Signal(os.Interrupt)
	process.Wait().WantExit(130)
	lastPart.Drop()
	rig.WantMode(t, target+"/private", 0o700)
	if rig.TreeAt(t, target).Has("private/big") {
		t.Fatal("the file shows before it is whole")
	}
	proxy.ClearLog()
	agent.Sync(bucket.URL("p"), target).WantExit(0).WantCounts(rig.Counts{OK: 1})
	rig.WantRestored(t, source.Root, target)
	if gets := proxy.Count(s3op.GetObject); gets != 1 {
		t.Fatalf("%d parts were fetched after the restart, want 1", gets)
	}
}

func TestRestoreWaitsOutAFullDisk(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	target := rig.Dir(t)
	bucket.Put("p/f", rig.Random(4, 600*rig.KiB))
	rig.Tmpfs(t, target, rig.MiB)
	tree := rig.TreeAt(t, target)
	tree.Write(rig.Files{"filler": rig.Random(5, 800*rig.KiB)})
	process := rig.NewAgent(t, bucket).Start("sync", "--once", bucket.URL("p"), target)
	process.AwaitOutput("free some space")
	tree.Remove("filler")
	process.Wait().WantExit(0)
	bucket.WantTree("p", tree)
}

func TestWithoutACatalogAttributesThatDoNotFitAreReportedAndNarrowTheRestore(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"f": "x"})
	bucket := rig.NewBucket(t)
	rig.Must(t, unix.Setxattr(source.Path("f"), "user.big", []byte(rig.Random(6, 3000)), 0))
	agent := rig.NewAgent(t, bucket)
	target := rig.Dir(t)
	agent.Sync("-D", "catalog=false", source.Root, bucket.URL("p")).WantExit(0).WantStdout(`"xattrs_dropped":1`, `"detail":"xattrs_dropped"`)
	agent.Sync(bucket.URL("p"), target).WantExit(0).WantStdout(`"xattrs_dropped":1`)
	rig.WantMode(t, target+"/f", 0o600)
}

func TestThawSaysHowMuchAndWaitsForArchivedObjects(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	target := rig.NewTree(t, nil)
	bucket.Put("p/cold", "12345")
	proxy := rig.NewProxy(t, bucket)
	var asked atomic.Int32
	proxy.On(s3op.ListObjects).Do(rig.RewriteReply(func(r *rig.Reply) {
		r.Body = []byte(strings.ReplaceAll(string(r.Body), "STANDARD", "GLACIER"))
	}))
	proxy.On(s3op.GetObject).Where(func(rig.Request) bool { return asked.Load() < 2 }).
		Do(rig.Fail(http.StatusForbidden, "InvalidObjectState"))
	proxy.On(s3op.RestoreObject).Do(func(*rig.Exchange) *rig.Reply {
		if asked.Add(1) > 1 {
			return rig.ErrorReply(http.StatusConflict, "RestoreAlreadyInProgress")
		}
		return &rig.Reply{Status: http.StatusAccepted, Header: http.Header{}}
	})
	agent := rig.NewAgent(t, proxy)
	agent.Sync(bucket.URL("p"), target.Root).WantExit(3).WantStdout("--thaw")
	agent.Sync("--thaw", "--dry-run", bucket.URL("p"), target.Root).WantExit(0).WantStderr("(5 bytes) are archived")
	if asked.Load() != 0 {
		t.Fatal("a thaw was asked for without --thaw, or in a dry run")
	}
	agent.Sync("--thaw", bucket.URL("p"), target.Root).
		WantExit(0).WantCounts(rig.Counts{OK: 1}).WantStderr("(5 bytes) are archived")
	bucket.WantTree("p", target)
}
