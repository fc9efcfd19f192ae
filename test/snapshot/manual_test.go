package snapshot

import (
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/manual"
)

func TestTheRecipeOfTheManual(t *testing.T) {
	t.Parallel()
	pages := manual.Pages(t)
	page := pages[slices.IndexFunc(pages, func(page manual.Page) bool { return page.Name == "docs/snapshots.md" })]
	s := newScene(t, rig.Files{"a": "one"})
	here := strings.NewReplacer("/srv/db", s.Source.Root, "/srv/snapshots", s.snapshots, "s3://my-bucket/db", s.Bucket.URL(rig.Prefix))
	s.Ends = []string{"--config", s.Agent.WriteFile("config.yaml", here.Replace(page.Blocks[0].Text))}
	s.WantSync(rig.Counts{OK: 1}).WantStderr(s.snapshots)
	s.wantSnapshots(0)
	s.WantRestorable()

	s.WantSync(rig.Counts{Skip: 1}, "-D", "snapshotCommand=", "-D", "snapshotReleaseCommand=")
}
