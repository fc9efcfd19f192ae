package catalogview

import (
	"fmt"
	"testing"

	"sync-agent/test/rig"
)

func TestMountListsOncePerLevelForACatalog(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, nil)
	j.Bucket.PutFiles("one/two", rig.Files{"a/file": "x"})
	view := mountBucket(j, "one/two", "--staleness", "1h")
	shell(t, view.Root, "find .")
	const check, levels, folders, looksForAttributes = 1, 3, 2, 3
	j.WantRequests(check + levels + folders + looksForAttributes)
}

func TestMountListsALongWalkFlat(t *testing.T) {
	t.Parallel()
	const folders = 600
	files := rig.Files{"z/empty/": "", "z/link.rclonelink": "empty", "z/lost": "x"}
	for i := range folders {
		files[fmt.Sprintf("d%03d/file", i)] = ""
	}
	j := rig.NewJobOn(t, rig.NewFakeBucket(t), files)
	j.Sync().WantExit(0)
	j.Bucket.Put(rig.Key("z/unknown/object"), "x")
	j.Bucket.Delete(rig.Key("z/lost"))
	j.Proxy.ClearLog()

	view := mountBucket(j, rig.Prefix, "--staleness", "1h")
	got := rig.TreeAt(t, view.Root).Files()
	if requests := j.Proxy.Count(); requests > folders/3 {
		t.Errorf("%d folders took %d requests", folders, requests)
	}
	want := j.Source.Files().Without("z/lost")
	want["z/unknown/object"] = "x"
	rig.WantEqual(t, "the differences", want.Diff(got), "")
}
