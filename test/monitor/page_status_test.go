//go:build browser

package monitor

import (
	"fmt"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func (b *browser) await(selector string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		rig.Eventually(b.t, fmt.Sprintf("%s shows %q", selector, text), func() bool {
			return strings.Contains(b.text(selector), text)
		})
	}
}

func TestPageFollowsAJob(t *testing.T) {
	t.Parallel()
	const markup, reversed = `<img src=x onerror="document.title='run'">.txt`, "report\u202efdp.exe"
	source := rig.NewTree(t, rig.Files{"first": "12345"})
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	agent := rig.NewAgent(t, proxy).Unprivileged()
	job := []string{"-D", "name=<b>projects", "-D", "settle=10ms", source.Root, bucket.URL("p")}
	agent.Sync(job...).WantExit(0)
	source.Write(rig.Files{markup: "1", reversed: "2", "<script>locked": "3"})
	source.Chmod("<script>locked", 0)
	hold := proxy.On(s3op.PutObject).Hold()
	m := agent.StartMonitored(job...)
	page := openBrowser(t, m.Page.String())

	page.await("h2", "<b>projects")
	page.await(".state", "syncing")
	page.await(".transfers", markup, `report\u{202e}fdp.exe`)
	page.await(".failures", "<script>locked", "permission denied", "let the agent's user read it")
	page.await(".figures", "3 files", "1 failed")
	page.await(".runs", "manual", "complete", "daemon", "running")
	if made := page.evaluate(`document.querySelectorAll("main img, main script, h2 b").length`); made != "0" {
		t.Errorf("names became %s elements", made)
	}
	rig.Eventually(t, "the backlog is plotted", func() bool {
		return page.evaluate(`[...document.querySelector(".backlog polyline").points].filter(p => p.y < 100).length > 1`) == "true"
	})
	backgrounds := map[string]bool{}
	for _, scheme := range []string{"dark", "light"} {
		page.prefer(scheme)
		backgrounds[page.evaluate("getComputedStyle(document.body).backgroundColor")] = true
		page.screenshot(scheme)
	}
	if len(backgrounds) != 2 {
		t.Error("dark and light look the same")
	}
	page.resize(380, 700)
	page.screenshot("narrow")
	if page.evaluate("document.documentElement.scrollWidth <= innerWidth") != "true" {
		t.Error("the page is wider than a phone")
	}
	page.resize(1040, 600)

	hold.Release()
	source.Remove("<script>locked")
	page.await(".state", "idle")
	rig.Eventually(t, "the failure and the transfers are gone", func() bool { return page.text(".failures, .transfers") == "\n" })
	rig.Eventually(t, "the throughput is plotted", func() bool {
		return page.evaluate(`[...document.querySelector(".throughput polyline").points].some(p => p.y < 100)`) == "true"
	})

	proxy.SetOutage(true)
	source.Write(rig.Files{"later": "4"})
	page.await(".state", "blocked")
	page.await(".problems", "check the endpoint")
	page.screenshot("blocked")
	outside := page.evaluate(`performance.getEntriesByType("resource").map(r => r.name)
		.filter(name => !name.startsWith(location.origin))`)
	if outside != "" || len(page.errors) > 0 {
		t.Errorf("loaded from elsewhere: %q; errors: %s", outside, page.errors)
	}

	m.Daemon.Stop()
	page.await("#lost", "does not answer")
	page.screenshot("lost")
}
