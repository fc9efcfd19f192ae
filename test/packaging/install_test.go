//go:build packages

package packaging

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/manual"
)

// wantWorking types the manual's steps to a running agent, and then looks at all that is under the prefix.
func wantWorking(t *testing.T, m *machine, prefix string, steps manual.Block) {
	t.Helper()
	source := rig.NewTree(t, rig.Files{"a.txt": "one", "private/b.txt": "two"})
	bucket := rig.NewBucket(t)
	view := rig.Dir(t) + "/view"
	m.run(`chown -R nobody "$1"; chmod -R go= "$1"`, source.Path("private"))
	var stop func()
	for _, command := range steps.Commands() {
		line := strings.ReplaceAll(strings.TrimPrefix(command.Line, "sudo "), "/mnt/projects", view)
		// The machine has no terminal, no network and no systemd of its own.
		words := strings.Fields(line)
		switch {
		case line == "make package": // make test-packages has run it
		case words[0] == "apt":
			m.run(`dpkg --no-triggers -i "$1"`, checkoutFile(t, words[2]))
		case words[0] == "sudoedit", words[0] == "editor":
			m.run(`cmp "$1" "$2/share/sync-agent/example.yaml"`, words[1], prefix)
			unit := m.unit(prefix)
			m.want(unit["ExecStart"]+" || echo exit $?", "still names my-bucket", "exit "+unit["RestartPreventExitStatus"])
			m.run(`sed -i "$1" "$2"`, fmt.Sprintf(
				`s|provider: aws|provider: %s|; s|# endpoint: .*|endpoint: %s|; s|my-bucket|%s|; `+
					`s|source: .*|source: %s\n    mount: %s|`,
				bucket.Provider(), bucket.Endpoint(), bucket.Name, source.Root, view), words[1])
		case line == "systemctl enable --now sync-agent":
			m.run(`test -s "$1"`, m.unit(prefix)["AssertFileNotEmpty"])
			stop = m.serve(m.unit(prefix))
			source.Write(rig.Files{"later.txt": "three"})
		default:
			m.run(line)
		}
	}
	bucket.WantTree("projects", source)
	rig.Eventually(t, "the view shows the files", func() bool {
		output, _ := m.command(`cd "$1"; cat a.txt private/b.txt later.txt`, view).Output()
		return string(output) == "onetwothree"
	})
	m.want("! setpriv --reuid nobody agent status", "use sudo")
	stop()
	m.run(`test -z "$(ls "$1")"`, view)
	wantInstalledFiles(t, m, prefix)
}

func wantInstalledFiles(t *testing.T, m *machine, prefix string) {
	t.Helper()
	m.want("command -v agent; agent-fleet --version", prefix+"/bin/agent", "agent-fleet version")
	dropIn := manual.Read(t, "docs/operating.md").Block(t, "The service", "ini").Text
	m.run(`mkdir -p "$1"; echo "$2" >"$1/override.conf"`, "/etc/systemd/system/sync-agent.service.d", dropIn)
	m.want("MANWIDTH=200 man --warnings -l "+prefix+"/share/man/man1/agent.1* 2>/run/warnings; test ! -s /run/warnings",
		"agent sync [SOURCE DEST]", "--dry-run", "EXIT STATUS")
	m.want("bash -c '. "+prefix+"/share/bash-completion/completions/agent; complete -p agent'", "__start_agent")
	m.run(`cd "$1/share"; test -s fish/vendor_completions.d/agent.fish -a -s zsh/*/_agent
		test -s sync-agent/alerts.yaml -a -s doc/sync-agent/operating.md`, prefix)
	const verifyUnit = `systemd-analyze verify --man=no "$1/lib/systemd/system/sync-agent.service" 2>&1 | grep sync-agent || true`
	if complaints := m.run(verifyUnit, prefix); complaints != "" {
		t.Error(complaints)
	}
}

func serviceSteps(t *testing.T) manual.Block {
	return manual.Read(t, "docs/operating.md").Block(t, "The service", "sh")
}

func TestPackageDeb(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	wantWorking(t, m, "/usr", manual.Read(t, "README.md").Block(t, "As a service", "sh"))
	m.run(`dpkg --no-triggers --purge sync-agent
		test ! -e /usr/bin/agent -a -s /etc/sync-agent/config.yaml -a -s /var/lib/sync-agent/*/state.db`)
}

func TestPackageRPM(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	// Debian's rpm knows of no installed shell, and has to be told that this is meant.
	m.run(`rpm -i --nodeps --force-debian "$1"`, checkoutFile(t, "dist/*.rpm"))
	wantWorking(t, m, "/usr", serviceSteps(t))
}

func TestPackageTarball(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	spans := manual.Read(t, "docs/operating.md").Spans()
	unpack := spans[slices.IndexFunc(spans, func(span string) bool { return strings.HasPrefix(span, "tar ") })]
	m.run(`cd "$1"; `+unpack, checkoutFile(t, "dist"))
	wantWorking(t, m, "/usr/local", serviceSteps(t))

	binary, err := elf.NewFile(strings.NewReader(m.run("cat /usr/local/bin/agent")))
	rig.Must(t, err)
	if slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP || p.Type == elf.PT_DYNAMIC }) {
		t.Error("the binary needs libraries")
	}
}

// This installs the last commit, not the working tree.
func TestPackageFromAClone(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	clone := filepath.Join(rig.Dir(t), "clone")
	install := m.command(`git clone -q "file://$1" "$2"; make -C "$2" install; rm -rf "$2"`,
		filepath.Dir(checkoutFile(t, "go.mod")), clone)
	install.Env = os.Environ() // for Go and its caches
	rig.Output(t, install)
	wantWorking(t, m, "/usr/local", serviceSteps(t))
}

func TestPackageUnitLeavesTheViewVisible(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(checkoutFile(t, "configs/service/sync-agent.service"))
	rig.Must(t, err)
	// How the settings begin that give a service a mount namespace, by systemd.exec(5).
	for _, setting := range []string{
		"Protect", "Private", "ReadOnlyPaths", "ReadWritePaths", "InaccessiblePaths", "ExecPaths", "NoExecPaths",
		"Bind", "TemporaryFileSystem", "Root", "Mount", "ProcSubset", "DynamicUser", "LogNamespace",
	} {
		if strings.Contains(string(text), "\n"+setting) {
			t.Errorf("the unit sets %s...", setting)
		}
	}
}

func TestPackageUnitSuitsOldSystemdAndMail(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(checkoutFile(t, "configs/service/sync-agent.service"))
	rig.Must(t, err)
	for pattern, harm := range map[string]string{
		`SystemCallFilter=[^~]`: "a list of allowed calls refuses clone3 under systemd 239",
		`SystemCallFilter=.*@`:  "systemd 219 has no groups of calls",
		`ExecCondition=`:        "systemd 219 and 239 ignore it",
		`Exec\w+=[+!]`:          "systemd 219 has no such prefix",
		`NoNewPrivileges=`:      "sendmail runs a set-ID program",
	} {
		if line := regexp.MustCompile(`(?m)^` + pattern + `.*`).Find(text); line != nil {
			t.Errorf("%s: %s", line, harm)
		}
	}
	// Without CAP_SYS_ADMIN, any filter implies NoNewPrivileges.
	for _, needed := range []string{"AF_NETLINK", "CAP_SETUID", "CAP_SETGID", "CAP_SYS_ADMIN"} {
		if !regexp.MustCompile(`(?m)^\w+=[^~].* ` + needed).Match(text) {
			t.Errorf("sendmail needs %s", needed)
		}
	}
}

func TestPackageMetricsAndAlerts(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "1"})
	source.Write(rig.EmptyFiles("many", 101))
	bucket := rig.NewBucket(t)
	agent := rig.NewAgent(t, bucket)
	m := agent.StartMonitored("-D", `name=a\b "c" é`, source.Root, bucket.URL("p"))
	m.AwaitHealth(200, "idle")
	// One metric is there only during a mass change.
	agent.Run("status", "--wait").WantExit(0)
	source.Remove("many")
	agent.Run("status", "--wait").WantExit(3)
	_, metrics := m.Get("/metrics")
	lint := exec.Command("promtool", "check", "metrics")
	lint.Stdin = strings.NewReader(metrics)
	rig.Output(t, lint)

	rig.Output(t, exec.Command("promtool", "test", "rules", checkoutFile(t, "test/packaging/testdata/alerts_test.yaml")))
	scraping := manual.Read(t, "docs/operating.md").Block(t, "Alerts", "yaml").Text
	scraping = strings.ReplaceAll(scraping, "/usr/share/sync-agent", checkoutFile(t, "configs/service"))
	rig.Output(t, exec.Command("promtool", "check", "config", rig.NewTree(t, rig.Files{"c.yml": scraping}).Path("c.yml")))
	used := rig.Output(t, exec.Command("grep", "-o", "sync_agent_[a-z_]*", checkoutFile(t, "configs/service/alerts.yaml")))
	for name := range strings.FieldsSeq(used) {
		if !strings.Contains(metrics, "# TYPE "+name+" ") {
			t.Errorf("an alert uses %s, which the agent does not have", name)
		}
	}
}
