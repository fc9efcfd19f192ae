package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig/child"
	"sync-agent/test/rig/s3server"
)

// Agent runs the built binary with a home, a state and an environment of its own. Runs of one Agent
// share their state, as on one machine.
type Agent struct {
	Home   string // also the working directory
	State  string // passed as --state unless empty; the agent creates it
	Target Target // passed as --endpoint and --provider unless nil
	// Program is another binary to run in place of agent, or empty.
	Program string

	t            testing.TB
	env          []string
	unprivileged bool
}

// NewAgent returns an agent that has the servers' credentials and trusts their certificate.
// The target may be nil, as when a config file names the endpoints.
func NewAgent(t testing.TB, target Target) *Agent {
	t.Helper()
	home := Dir(t)
	env := append(s3server.ClientEnv(),
		"HOME="+home,
		"XDG_STATE_HOME="+filepath.Join(home, ".local/state"),
		"PATH="+os.Getenv("PATH"),
		"AWS_CA_BUNDLE="+Certificate(t).File,
		"GORACE=atexit_sleep_ms=0", // The default adds a second to every run.
	)
	if ServerKind() == s3server.SeaweedFS { // its buckets keep their empty folders
		env = append(env, "SYNCAGENT_FOLDER_CLEANUP_DELAY=0")
	}
	return &Agent{Home: home, State: filepath.Join(home, "state"), Target: target, t: t, env: env}
}

// Setenv sets a variable for later runs. An empty value removes it.
func (a *Agent) Setenv(name, value string) *Agent {
	a.env = slices.DeleteFunc(a.env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
	if value != "" {
		a.env = append(a.env, name+"="+value)
	}
	return a
}

// Unprivileged makes later runs those of a user who is not root, and gives that user the home.
// Use mode 000 for what it must not read: the tests' files are its own where users cannot be switched.
func (a *Agent) Unprivileged() *Agent {
	a.t.Helper()
	a.unprivileged = true
	if canSwitchUser() {
		Must(a.t, os.Chown(a.Home, Nobody, Nobody))
	}
	return a
}

// WriteFile puts a file, such as a config, in the home and returns its path.
func (a *Agent) WriteFile(name, content string) string {
	a.t.Helper()
	home := TreeAt(a.t, a.Home)
	home.Write(Files{name: content})
	return home.Path(name)
}

// UseKey takes the keys out of the environment, and puts one with that ID in the credentials file.
// The file is replaced in one step, so a running agent never reads half of it.
func (a *Agent) UseKey(id string) {
	a.t.Helper()
	a.Setenv("AWS_ACCESS_KEY_ID", "").Setenv("AWS_SECRET_ACCESS_KEY", "")
	profile := "[default]\naws_access_key_id = " + id + "\naws_secret_access_key = " + s3server.SecretKey + "\n"
	a.WriteFile(".aws/next", profile)
	TreeAt(a.t, a.Home).Rename(".aws/next", ".aws/credentials")
}

// Sync makes one pass with --json, and waits for it.
func (a *Agent) Sync(args ...string) Result {
	a.t.Helper()
	return a.Run(append([]string{"sync", "--once", "--json"}, args...)...)
}

// Run runs a command and waits for it.
func (a *Agent) Run(args ...string) Result {
	a.t.Helper()
	return a.Start(args...).Wait()
}

// Start runs a command in the background, until the test ends at the latest.
func (a *Agent) Start(args ...string) *Process {
	a.t.Helper()
	cmd := a.Command(args...)
	p := &Process{t: a.t, args: cmd.Args[1:]}
	cmd.Stdout = &p.stdout
	cmd.Stderr = &p.stderr
	var err error
	p.process, err = child.Start(cmd)
	Must(a.t, err)
	a.t.Cleanup(p.finish)
	return p
}

// Command returns what Start would run, for a test that wants a terminal or a pipe. The flags for State
// and Target go last, each only if args lacks it.
func (a *Agent) Command(args ...string) *exec.Cmd {
	a.t.Helper()
	program := a.Program
	if program == "" {
		program = Binary(a.t)
	}
	cmd := exec.Command(program, args...)
	addFlag := func(flag, value string) {
		given := func(arg string) bool { return arg == flag || strings.HasPrefix(arg, flag+"=") }
		if value != "" && !slices.ContainsFunc(args, given) {
			cmd.Args = append(cmd.Args, flag, value)
		}
	}
	addFlag("--state", a.State)
	if a.Target != nil {
		addFlag("--endpoint", a.Target.Endpoint())
		addFlag("--provider", a.Target.Provider())
	}
	cmd.Dir = a.Home
	cmd.Env = slices.Clone(a.env)
	if a.unprivileged {
		cmd.SysProcAttr = unprivileged()
	}
	return cmd
}
