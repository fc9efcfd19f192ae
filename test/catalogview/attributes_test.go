package catalogview

import (
	"fmt"
	"net/http"
	"os"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func variedJob(t *testing.T) *rig.Job {
	j := rig.NewJob(t, rig.Files{
		"a.txt": "hello", "void/": "", "a/b/deep": "deep", "a-1": "sorts before a/", "100%": "x", "文档/报告": "中",
		"caf\xe9/\xff": "not UTF-8", "caf\xe9/sub/plain": "x", "caf\xe9/\xfe.rclonelink": "sub",
		"link.rclonelink": "a/b", "link-1": "sorts between the link and its key", "a/up.rclonelink": "..",
	})
	shell(t, j.Source.Root, `ln a.txt a/second; chown 1234:5678 a.txt; chown 42:43 a/b; chmod 751 a-1 .; chmod 700 void
		touch -d '2001-02-03 04:05:06.789' a/b a a-1 void .`)
	j.Sync().WantExit(0)
	return j
}

func TestMountShowsTheSourceInBothViews(t *testing.T) {
	t.Parallel()
	j := variedJob(t)
	inBothViews(t, j, nil, func(t *testing.T, view rig.View) {
		if !view.Holds("caf\xe9/\xff", "not UTF-8") || !view.Holds("link/deep", "deep") {
			t.Error("a raw name or a link cannot be used before its folder is read")
		}
		rig.WantEqual(t, "the view", inventory(t, view.Root), inventory(t, j.Source.Root))
		rig.WantEqual(t, "the names of a.txt", shell(t, view.Root, "find . -samefile a.txt | sort"), "./a.txt\n./a/second\n")
	})
}

func TestMountFindsACatalogAboveOrBelowItsPrefix(t *testing.T) {
	t.Parallel()
	j := variedJob(t)
	inside := mountBucket(j, rig.Key("a"))
	rig.WantEqual(t, "a folder of the job", inventory(t, inside.Root), inventory(t, j.Source.Path("a")))

	whole := mountBucket(j, "", "--staleness", "1s")
	if !whole.Holds("p/link/deep", "deep") {
		t.Error("a link below the prefix cannot be followed")
	}
	// The job's top folder is described only once it has been entered.
	whole.Process.Eventually("the whole bucket has the job's tree", func() bool {
		return inventory(t, whole.Path("p")) == inventory(t, j.Source.Root)
	})
}

func TestMountFindsLinksInAFolderTooLargeToList(t *testing.T) {
	t.Parallel()
	files := rig.Files{}
	for i := range 1000 {
		files[fmt.Sprint("f", i)] = ""
	}
	files["target"] = "x"
	files["to.rclonelink"] = "target"
	files["z\xff"] = "raw"
	j := rig.NewJobOn(t, rig.NewFakeBucket(t), files)
	j.Sync().WantExit(0)
	j.Proxy.ClearLog()
	view := mountBucket(j, rig.Prefix)
	if _, err := os.Lstat(view.Path("to.rclonelink")); !view.Holds("to", "x") || err == nil {
		t.Errorf("the link does not show under its name alone: its key gives %v", err)
	}
	laterPages := j.Proxy.On().Where(func(r rig.Request) bool { return r.Query.Has("continuation-token") })
	rig.WantEqual(t, "the later pages that were listed", len(laterPages.Requests()), 0)
	if !view.Holds("z\xff", "raw") {
		t.Error("a raw name cannot be looked up")
	}
}

func TestMountFollowsNewHeads(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"file": "old"})
	j.Bucket.Put(rig.Key("file"), "old")
	view := mountBucket(j, rig.Prefix, "--staleness", "1s")
	for _, change := range []string{"chmod 640 file", "chmod 604 file; ln -s file link; echo new >added"} {
		shell(t, j.Source.Root, change)
		j.Sync().WantExit(0)
		view.Process.Eventually("the view has followed "+change, func() bool {
			return inventory(t, view.Root) == inventory(t, j.Source.Root)
		})
	}
}

func TestMountLendsNoAttributesToOtherObjects(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{
		"public": "x", "granted": "x", "denied": "x", "replaced": "1", "lost": "x",
		"link.rclonelink": "public", "taken.rclonelink": "public",
	})
	shell(t, j.Source.Root, `chmod 755 .; chmod 600 granted; setfacl -m u:4001:r granted; setfacl -m u:4001:- denied`)
	j.Sync().WantExit(0)
	foreign := rig.Files{"replaced": "2", "unknown": "x", "folder/unknown": "x", "link.rclonelink": "secret", "taken": "x"}
	j.Bucket.PutFiles(rig.Prefix, foreign)
	j.Bucket.Delete(rig.Key("lost"))

	view := mountBucket(j, rig.Prefix, "--allow-other")
	rig.WantEqual(t, "the files", shell(t, view.Root, "find . ! -type d -printf '%P %y\n' | LC_ALL=C sort | xargs"),
		"denied f folder/unknown f granted f link.rclonelink f public f replaced f taken f taken.rclonelink f unknown f\n")
	for name, content := range foreign {
		if !view.Holds(name, content) || otherCanRead(view.Path(name)) {
			t.Errorf("%s is not there for the mounting user alone", name)
		}
	}
	for name, want := range map[string]bool{"public": true, "granted": true, "denied": false} {
		rig.WantEqual(t, "whether another user reads "+name, otherCanRead(view.Path(name)), want)
	}
}

func TestMountKeepsOthersFromWhatALinkLedTo(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"locked/file": "x", "shortcut.rclonelink": "locked/file"}, "-D", "symlinks=follow")
	shell(t, j.Source.Root, "chmod 755 .; chmod 700 locked")
	j.Sync().WantExit(0)
	view := mountBucket(j, rig.Prefix, "--allow-other")
	if !view.Holds("shortcut", "x") || otherCanRead(view.Path("shortcut")) {
		t.Error("it is not there for the mounting user alone")
	}
}

func TestMountWorksWithoutACatalogThatCannotBeRead(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		edit func(segment []byte)
		says string
	}{
		"a block":   {func(segment []byte) { segment[10] ^= 1 }, "damaged"},
		"the index": {func(segment []byte) { segment[len(segment)-30] ^= 1 }, "damaged"},
		"newer":     {func(segment []byte) { segment[len(segment)-9]++ }, "newer format"},
		"archived":  {nil, "InvalidObjectState"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := rig.NewJob(t, rig.Files{"dir/file": "x", "link.rclonelink": "dir"})
			j.Sync().WantExit(0)
			if test.edit == nil {
				j.Proxy.On(s3op.ReadCatalog).WithHeader("Range").
					Do(rig.Fail(http.StatusForbidden, "InvalidObjectState"))
			} else {
				editAll(j, rig.Key(".sync-agent/catalog/"), test.edit)
			}
			view := mountBucket(j, rig.Prefix)
			rig.WantEqual(t, "the files", shell(t, view.Root, "find . -type f -printf '%P %m\n' | sort"),
				"dir/file 600\nlink.rclonelink 600\n")
			view.Process.AwaitOutput(test.says)
		})
	}
}

func editAll(j *rig.Job, prefix string, edit func([]byte)) {
	for _, key := range j.Bucket.Keys(prefix) {
		body := []byte(j.Bucket.Get(key))
		edit(body)
		j.Bucket.Put(key, string(body))
	}
}
