package requests

import (
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestCatalog(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a": "1", "d/b": "2"})
	want := func(what string, puts, lists, reads int) {
		t.Helper()
		got := [3]int{j.Proxy.Count(s3op.PutCatalog), j.Proxy.Count(s3op.ListCatalog), j.Proxy.Count(s3op.ReadCatalog)}
		rig.WantEqual(t, "the writes, listings and reads of "+what, got, [3]int{puts, lists, reads})
		j.Proxy.ClearLog()
	}
	j.Bucket.Put("p/other", "so that the prefix is never empty")
	j.Sync().WantExit(0)
	want("a first run", 1, 1, 0)

	j.Sync().WantExit(0)
	want("an unchanged run", 0, 0, 0)

	j.Source.Chmod("a", 0o644)
	j.Sync().WantExit(0)
	want("a run after a chmod that changed nothing", 0, 0, 0)

	j.Source.Remove("d/b")
	j.Sync().WantExit(0)
	want("a run after a deletion", 1, 0, 0)

	j.Agent.Sync(j.Ends[1], rig.Dir(t)).WantExit(0)
	want("a restore", 0, 3, 4)
}
