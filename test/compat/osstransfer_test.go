package compat

import (
	"fmt"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3server"
	"sync-agent/test/rig/toolconfig"
	"sync-agent/test/rig/web"
)

func TestCompatOsstransferSources(t *testing.T) {
	t.Parallel()
	old := rig.NewSecondBucket(t)
	old.Put("in/a", "a")
	old.Put("out/b", "b")
	disk := rig.NewTree(t, rig.Files{"sub/a": "a", "b": "b"})
	site := web.ServeFiles(t, rig.Files{"static/x/1": "1"})
	lists := rig.NewTree(t, rig.Files{"urls": site + "/static/x/1\n", "paths": disk.Path("sub/a") + "\n"})

	for kind, c := range map[string]struct {
		source string
		want   rig.Files
	}{
		"s3file":     {toolconfig.OsstransferEnd("src", old, ""), rig.Files{"in/a": "a", "out/b": "b"}},
		"aliyunfile": {toolconfig.OsstransferEnd("src", old, "in/"), rig.Files{"in/a": "a"}},
		"diskfile": {
			"urlFilePrefix: 1\nfilePath: " + disk.Root, rig.Files{disk.Path("sub/a")[1:]: "a", disk.Path("b")[1:]: "b"},
		},
		"disklistfile": {
			fmt.Sprintf("urlFilePrefix: %d\nfilePath: %s", len(disk.Root+"/"), lists.Path("paths")),
			rig.Files{"sub/a": "a"},
		},
		"urlfile": {
			fmt.Sprintf("urlType: onlyUrl\nurlFilePrefix: %d\nfilePath: %s", len(site+"/static/"), lists.Path("urls")),
			rig.Files{"x/1": "1"},
		},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			bucket := rig.NewBucket(t)
			config := "jobType: transfer\nsourceType: " + kind + "\n" + toolconfig.OsstransferEnd("des", bucket, "007") + c.source
			tool := rig.NewTree(t, rig.Files{"application.yml": config})
			agentWithoutKeys(t, nil).Run("sync", "--Dspring.config.location="+tool.Path("application.yml")).WantExit(0)
			bucket.WantFiles("007", c.want)
			for _, log := range []string{"log/audit-0.log", "log/audit.success"} {
				if text := tool.Files()[log]; strings.Count(text, "0\n") != len(c.want) {
					t.Errorf("%s should tell of %d successes:\n%s", log, len(c.want), text)
				}
			}
		})
	}
}

func TestCompatOsstransferLists(t *testing.T) {
	t.Parallel()
	old := rig.NewBucket(t)
	old.Put("in/wanted", "a")
	old.Put("in/other", "b")
	agent := agentWithoutKeys(t, nil)
	config := agent.WriteFile("application.yml",
		"jobType: listObject\nsourceType: s3file\n"+toolconfig.OsstransferEnd("src", old, "in/w"))
	converted := agent.WriteFile("ours.yaml", agent.Run("config", "convert", config).WantExit(0).Stdout)
	agent.Setenv("SOURCE_ACCESS_KEY_ID", s3server.AccessKey).Setenv("SOURCE_SECRET_ACCESS_KEY", s3server.SecretKey)

	for _, command := range [][]string{
		{"sync", "--config", config}, {"list", "--config", config}, {"list", "--config", converted},
	} {
		if listed := agent.Run(command...).WantExit(0).WantStdout("wanted").Stdout; strings.Contains(listed, "other") {
			t.Errorf("%v lists more than its prefix:\n%s", command, listed)
		}
	}
	agent.Run("verify", "--config", config).WantExit(1).WantStderr("only lists", "agent list")

	bucket := rig.NewBucket(t)
	agent.WriteFile("listed", agent.Run("sync", "--config", config).Stdout)
	transfer := "jobType: transfer\nsourceType: urlfile\nurlType: onlyUrl\nfilePath: listed\n" +
		toolconfig.OsstransferEnd("src", old, "") + toolconfig.OsstransferEnd("des", bucket, "in")
	agent.Run("sync", "--config", agent.WriteFile("transfer.yml", transfer)).WantExit(0)
	bucket.WantFiles("in", rig.Files{"wanted": "a"})
}
