package process

import (
	"maps"
	"strings"
	"testing"

	"sync-agent/test/rig"
)

func TestTheExamplesExcludesForSambaLeaveOutOnlyClutter(t *testing.T) {
	t.Parallel()
	documents := rig.Files{"team/plan.docx": "1", "team/~notes": "2", "team/._plan.docx": "3", "recycle/list.txt": "4"}
	clutter := rig.Files{
		".recycle/anna/old.docx": "", "$RECYCLE.BIN/old": "", ".snapshots/1/plan.docx": "",
		"team/~$plan.docx": "", "team/.~lock.plan.odt#": "", "team/Thumbs.db": "", "team/.DS_Store": "",
	}
	all := maps.Clone(documents)
	maps.Copy(all, clutter)
	source := rig.NewTree(t, all)
	bucket := rig.NewBucket(t)
	agent := rig.NewAgent(t, bucket)
	example := agent.Run("config", "init").WantExit(0).WantStdout("Samba").Stdout
	sync := func(prefix, config string) {
		config = strings.NewReplacer("/srv/projects", source.Root, "my-bucket/projects", bucket.Name+"/"+prefix).Replace(config)
		agent.Sync("--config", agent.WriteFile("config.yaml", config)).WantExit(0)
	}
	sync("suggested", example)
	bucket.WantFiles("suggested", all)
	sync("taken", strings.ReplaceAll(example, `# - "`, `- "`))
	bucket.WantFiles("taken", documents)
}
