package manual

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/manual"
	"sync-agent/test/rig/toolconfig"
	"sync-agent/test/rig/web"
)

// exemptions has, with the reasons, the examples that these tests leave out, by their place or by a command's first words.
func exemptions() map[string]string {
	return map[string]string{
		"README.md#As a service":                     "TestPackageDeb follows it, on a machine where it can install",
		"docs/operating.md#The service":              "the other tests of the packages follow it, and have systemd judge the drop-in",
		"docs/operating.md#Alerts":                   "it is Prometheus's config, which TestPackageMetricsAndAlerts gives to promtool",
		"docs/fleet.md#Held deletions":               "it needs Temporal, so test/fleet runs it",
		"docs/fleet.md#Verify and repair":            "it needs Temporal, so test/fleet runs it",
		"docs/hdfs.md":                               "it needs HDFS, so test/hdfs runs the agent's commands",
		"docs/fleet.md#Start":                        "it needs Temporal, so test/fleet runs it",
		"docs/mount.md#Previous Versions in Windows": "it is Samba's config, which TestSambaServesPreviousVersions gives to smbd",
		"make ":       "it would run these very tests, or build for minutes; its target must exist",
		"jindo-fuse ": "it is Alibaba's program, for their service; a directory stands in for its mount",
	}
}

// exemptionFor returns the key in exemptions that covers a place or a command, or "".
func exemptionFor(text string) string {
	for start := range exemptions() {
		if strings.HasPrefix(text, start) {
			return start
		}
	}
	return ""
}

func commandsToRun(page manual.Page) (commands []manual.Command) {
	for _, block := range page.Blocks {
		if exemptionFor(block.Place) == "" {
			commands = append(commands, block.Commands()...)
		}
	}
	return slices.DeleteFunc(commands, func(command manual.Command) bool { return exemptionFor(command.Line) != "" })
}

func TestManualCommandsRun(t *testing.T)        { followPages(t, false) }
func TestMountCommandsOfTheManual(t *testing.T) { followPages(t, true) }

// followPages types each page's commands in their order, on a machine of the page's own.
func followPages(t *testing.T, thatMount bool) {
	t.Parallel()
	mounts := func(command manual.Command) bool { return strings.HasPrefix(command.Line, "agent mount ") }
	for _, page := range manual.Pages(t) {
		commands := commandsToRun(page)
		if len(commands) == 0 || slices.ContainsFunc(commands, mounts) != thatMount {
			continue
		}
		t.Run(page.Name, func(t *testing.T) {
			t.Parallel()
			term := newTerminal(t, page.Name)
			for _, command := range commands {
				term.Type(command)
				if mounts(command) {
					words := strings.Fields(command.Line)
					term.Run("cat " + words[len(words)-1] + "/plan.txt").WantStdout("a plan")
				}
			}
			term.Close()
		})
	}
}

// newTerminal has what the page's reader would have before they begin.
func newTerminal(t *testing.T, page string) *manual.Terminal {
	bucket := rig.NewBucket(t)
	term := manual.NewTerminal(t, bucket,
		"oss://logs.oss-cn-hangzhou.aliyuncs.com/", "s3://"+bucket.Name+"/logs/",
		"oss://copy.oss-cn-shanghai.aliyuncs.com/", "s3://"+bucket.Name+"/copy/")
	switch page {
	case "docs/mount.md", "docs/other-tools.md", "docs/pruning.md", "docs/restoring.md":
		term.Run("agent sync --once --config config.yaml").WantExit(0)
	case "docs/history.md":
		bucket.KeepVersions()
		term.Run("agent sync --once --config config.yaml").WantExit(0)
		term.Replace("2027-01-02T14:00:00Z", time.Now().Format(time.RFC3339Nano))
		term.Source.Write(rig.Files{"2026/plan.odt": "damaged"})
		term.Run("agent sync --once --config config.yaml").WantExit(0)
	case "docs/verify.md":
		term.Run("agent sync --once --config config.yaml").WantExit(0)
		bucket.Delete("projects/notes/todo.txt")
		bucket.Put("projects/plan.txt", "a plot")
		bucket.Put("projects/old/draft.txt", "a draft")
	case "docs/lists.md":
		term.Home.Write(rig.Files{"downloads.txt": web.ServeFiles(t, rig.Files{"a.txt": "a"}) + "/a.txt\n"})
	case "docs/switching/cos-migration.md":
		tool, _ := toolconfig.COSMigration(t, bucket, "migrateLocal", "localPath="+term.Source.Root)
		term.Home.Write(tool.Files())
	case "docs/switching/osstransfer.md":
		term.Home.Write(rig.Files{"application.yml": fmt.Sprintf("jobType: transfer\nsourceType: diskfile\nfilePath: %s\n%s",
			term.Source.Root, toolconfig.OsstransferEnd("des", bucket, "2026"))})
	case "docs/switching/rclone.md":
		term.Home.Write(rig.Files{"rclone.conf": "[backup]\ntype = s3\nprovider = AWS\nenv_auth = true\n", "filters.txt": "- *.tmp\n"})
	case "docs/switching/distcp.md":
		bucket.Put("logs/hourly/00.log", "a line")
		term.Home.Write(rig.Files{"mnt/lake/part-0": "a row"})
	}
	return term
}
