//go:build browser

package monitor

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/child"
)

// browser is a tab of headless Chromium, driven by the DevTools protocol over a pair of pipes.
type browser struct {
	t        *testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	calls    int
	// errors are uncaught exceptions and the browser's own errors, such as of a blocked resource.
	errors []string
}

func openBrowser(t *testing.T, address string) *browser {
	t.Helper()
	cmd := exec.Command("chromium", "--headless", "--remote-debugging-pipe", "--user-data-dir="+rig.Dir(t),
		"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--hide-scrollbars", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // it does not start as root otherwise
	}
	b := &browser{t: t}
	theirCommands, commands, err := os.Pipe()
	rig.Must(b.t, err)
	replies, theirReplies, err := os.Pipe()
	rig.Must(b.t, err)
	rig.Must(b.t, replies.SetDeadline(time.Now().Add(5*rig.Patience)))
	b.commands = commands
	b.replies = bufio.NewReader(replies)
	cmd.ExtraFiles = []*os.File{theirCommands, theirReplies}
	process, err := child.Start(cmd)
	rig.Must(b.t, err)
	theirCommands.Close()
	theirReplies.Close()
	t.Cleanup(func() {
		commands.Close() // which ends the browser and all its processes
		process.Wait()
		replies.Close()
	})

	tab := b.call("Target.createTarget", `{"url": "about:blank"}`)
	b.session = b.call("Target.attachToTarget", `{"targetId": %q, "flatten": true}`, tab.TargetID).SessionID
	b.call("Runtime.enable", "{}")
	b.call("Log.enable", "{}")
	b.resize(1040, 600)
	b.call("Page.navigate", `{"url": %q}`, address)
	return b
}

// callResult has the fields of all the results that are used.
type callResult struct {
	TargetID, SessionID string
	Data                []byte
	Result              struct{ Value string }
	ExceptionDetails    json.RawMessage
}

func (b *browser) call(method, params string, args ...any) callResult {
	b.t.Helper()
	b.calls++
	const command = `{"id": %d, "sessionId": %q, "method": %q, "params": %s}` + "\x00"
	_, err := fmt.Fprintf(b.commands, command, b.calls, b.session, method, fmt.Sprintf(params, args...))
	rig.Must(b.t, err)
	for {
		text, err := b.replies.ReadBytes(0)
		rig.Must(b.t, err)
		var message struct {
			ID            int
			Method        string
			Params, Error json.RawMessage
			Result        callResult
		}
		rig.Must(b.t, json.Unmarshal(text[:len(text)-1], &message))
		switch {
		case message.Method == "Runtime.exceptionThrown", message.Method == "Log.entryAdded":
			b.errors = append(b.errors, string(message.Params))
		case message.Error != nil, message.Result.ExceptionDetails != nil:
			b.t.Fatalf("%s: %s", method, text)
		case message.ID == b.calls:
			return message.Result
		}
	}
}

func (b *browser) evaluate(expression string) string {
	b.t.Helper()
	return b.call("Runtime.evaluate", `{"expression": %q}`, "String("+expression+")").Result.Value
}

// text is what a user sees of all that the selector matches.
func (b *browser) text(selector string) string {
	b.t.Helper()
	const visibleText = `[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText).join("\n")`
	return b.evaluate(fmt.Sprintf(visibleText, selector))
}

func (b *browser) resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride",
		`{"width": %d, "height": %d, "deviceScaleFactor": 1, "mobile": false}`, width, height)
}

func (b *browser) prefer(scheme string) {
	b.call("Emulation.setEmulatedMedia", `{"features": [{"name": "prefers-color-scheme", "value": %q}]}`, scheme)
}

// screenshot saves the whole page, if TEST_SCREENSHOTS names a folder.
func (b *browser) screenshot(name string) {
	b.t.Helper()
	if dir := os.Getenv("TEST_SCREENSHOTS"); dir != "" {
		size := b.evaluate(`JSON.stringify({x: 0, y: 0, width: innerWidth, height: document.body.offsetHeight, scale: 1})`)
		picture := b.call("Page.captureScreenshot", `{"captureBeyondViewport": true, "clip": %s}`, size)
		rig.Must(b.t, os.WriteFile(filepath.Join(dir, name+".png"), picture.Data, 0o644))
	}
}
