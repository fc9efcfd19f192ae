package manual

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3server"
)

// Terminal is a machine with the files and the bucket that the pages take for granted.
type Terminal struct {
	Home   *rig.Tree // stands for / and for the working directory
	Source *rig.Tree // /srv/projects
	Bucket *rig.Bucket

	t            testing.TB
	shell        *rig.Agent
	replacements []string // pairs of what a page says and what the test has in its place
	exports      string
	running      []*rig.Process
}

// NewTerminal takes further pairs of replacements, which go before its own.
func NewTerminal(t testing.TB, bucket *rig.Bucket, replacements ...string) *Terminal {
	t.Helper()
	shell := rig.NewAgent(t, nil)
	home := rig.TreeAt(t, shell.Home)
	term := &Terminal{Home: home, Source: rig.TreeAt(t, home.Path("srv/projects")), Bucket: bucket, t: t, shell: shell}
	term.replacements = slices.Concat(replacements, []string{
		"my-bucket", bucket.Name, "https://s3.example.com", bucket.Endpoint(), "YOUR_PROVIDER", bucket.Provider(),
		"YOUR_KEY_ID", s3server.AccessKey, "YOUR_SECRET_KEY", s3server.SecretKey, "bin/agent ", "agent ",
	})
	for _, top := range []string{"/srv/", "/mnt/", "/etc/", "/var/"} {
		term.replacements = append(term.replacements, top, home.Root+top)
	}
	term.Source.Write(rig.Files{
		"plan.txt": "a plan", "notes/todo.txt": "to do", "2026/plan.odt": "old", "2026/q3/sales.csv": "1,2",
	})
	config := term.Local("jobs:\n  - {name: projects, source: /srv/projects, destination: 's3://my-bucket/projects'}\n")
	home.Write(rig.Files{
		"config.yaml": config, "etc/sync-agent/config.yaml": config, "no-jobs.yaml": "logFormat: text\n",
		"bin/agent" + rig.LinkSuffix: rig.Binary(t),
	})
	shell.Setenv("PATH", home.Path("bin")+":/usr/bin:/bin").Setenv("AWS_ENDPOINT_URL", bucket.Endpoint())
	shell.Setenv("SYNCAGENT_PROVIDER", bucket.Provider())
	// Neither this machine's own config and state, nor a host that a page names, is ever reached.
	shell.Setenv("SYNCAGENT_CONFIG", home.Path("no-jobs.yaml")).Setenv("SYNCAGENT_STATE", shell.State)
	deadEnd := rig.NewProxy(t, bucket)
	deadEnd.SetOutage(true)
	shell.Setenv("HTTP_PROXY", deadEnd.Endpoint()).Setenv("HTTPS_PROXY", deadEnd.Endpoint())
	shell.Program = "/bin/sh"
	shell.State = ""
	return term
}

// Replace has a page's text stand for another from now on.
func (term *Terminal) Replace(text, with string) {
	term.replacements = append(term.replacements, text, with)
}

// Local puts this machine's paths, bucket and keys in place of the page's.
func (term *Terminal) Local(text string) string {
	return strings.NewReplacer(term.replacements...).Replace(text)
}

// Run types a line that ends by itself.
func (term *Terminal) Run(line string) rig.Result { return term.start(line).Wait() }

func (term *Terminal) start(line string) *rig.Process {
	return term.shell.Start("-c", term.Local(term.exports+"exec "+line))
}

var serving = regexp.MustCompile(`msg=started|msg=mounted|waiting for shards`)

// Type runs a command and checks what it prints. One that serves until it is stopped is left running until Close.
func (term *Terminal) Type(command Command) {
	term.t.Helper()
	if strings.HasPrefix(command.Line, "export ") {
		term.exports += command.Line + "\n"
		return
	}
	process := term.start(command.Line)
	process.Eventually("it has ended, or serves", func() bool { return process.Exited() || serving.MatchString(process.Stderr()) })
	if !process.Exited() {
		term.running = append(term.running, process)
		if strings.Contains(process.Stderr(), "msg=started") {
			process.Eventually("it has caught up", func() bool { return term.Run("agent status --wait --job projects").Exit == 0 })
		}
		return
	}
	result := process.Wait()
	exit := 0
	if strings.Contains(fmt.Sprint(command.Output), "NOT verified") { // the page shows a failure on purpose
		exit = 3
	}
	printed := strings.Split(withoutFigures(result.WantExit(exit).Stdout), "\n")
	for _, line := range command.Output {
		if !slices.Contains(printed, withoutFigures(term.Local(line))) {
			term.t.Errorf("%s does not print %q", command.Line, line)
		}
	}
}

var figure = regexp.MustCompile(`(\d+([.,]\d+)*( ?([KMG]i)?B|[mµ]?s|m)?)+`)

func withoutFigures(text string) string { return figure.ReplaceAllString(text, "0") }

// Close stops what still runs, which must end well.
func (term *Terminal) Close() {
	term.t.Helper()
	for _, process := range slices.Backward(term.running) {
		process.Stop().WantExit(0)
	}
}
