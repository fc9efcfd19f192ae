//go:build packages

package packaging

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/child"
	"sync-agent/test/rig/s3server"
)

// machine is this machine as only one test sees it: what is installed there vanishes with the test.
type machine struct {
	t      *testing.T
	holder *child.Process // of the mount namespace
}

func newMachine(t *testing.T) *machine {
	t.Helper()
	// An empty /run keeps the packages' scripts away from this machine's systemd.
	const overlay = `mount -t tmpfs tmpfs "$0"
		for dir in etc usr var; do
			mkdir "$0/$dir" "$0/$dir.work"
			mount -t overlay overlay -o "lowerdir=/$dir,upperdir=$0/$dir,workdir=$0/$dir.work" "/$dir"
		done
		mount -t tmpfs tmpfs /run
		rm -rf /etc/sync-agent /var/lib/sync-agent /usr/local/bin/agent* /etc/dpkg/dpkg.cfg.d/*
		echo ready; exec sleep infinity`
	var output child.Output
	cmd := exec.Command("unshare", "--mount", "--propagation", "private", "sh", "-ec", overlay, rig.Dir(t))
	cmd.Stdout = &output
	cmd.Stderr = &output
	holder, err := child.Start(cmd)
	rig.Must(t, err)
	t.Cleanup(holder.Kill)
	rig.Eventually(t, "the overlays are mounted", func() bool { return holder.Exited() || output.String() == "ready\n" })
	if holder.Exited() {
		t.Fatalf("these tests need root, to mount overlays: %s", output.String())
	}
	return &machine{t: t, holder: holder}
}

func (m *machine) command(script string, args ...string) *exec.Cmd {
	shell := []string{"--mount", "--target", fmt.Sprint(m.holder.PID()), "sh", "-ec", script, "sh"}
	cmd := exec.Command("nsenter", append(shell, args...)...)
	cmd.Env = append(s3server.ClientEnv(), "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/run", "LC_ALL=C.UTF-8")
	return cmd
}

// run fails the test unless the script succeeds, and returns its output.
func (m *machine) run(script string, args ...string) string {
	m.t.Helper()
	return rig.Output(m.t, m.command(script, args...))
}

func (m *machine) want(script string, texts ...string) {
	m.t.Helper()
	output := m.run(script)
	for _, text := range texts {
		if !strings.Contains(output, text) {
			m.t.Errorf("%s: no %q in:\n%s", script, text, output)
		}
	}
}

// checkoutFile is the one file of the checkout that matches.
func checkoutFile(t *testing.T, pattern string) string {
	t.Helper()
	root, err := child.ModuleRoot()
	files, _ := filepath.Glob(filepath.Join(root, pattern))
	if err != nil || len(files) != 1 {
		t.Fatalf("%s matches %q (%v); run make test-packages", pattern, files, err)
	}
	return files[0]
}

// unitFile is an installed unit's settings.
type unitFile map[string]string

func (m *machine) unit(prefix string) unitFile {
	m.t.Helper()
	unit := unitFile{}
	for line := range strings.Lines(m.run(`grep -v '^#' "$1/lib/systemd/system/sync-agent.service"`, prefix)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		unit[name] = value
	}
	return unit
}

// serve runs the unit's command with the unit's capabilities, until it says that it is ready.
func (m *machine) serve(unit unitFile) (stop func()) {
	m.t.Helper()
	kept := strings.ReplaceAll(strings.ToLower(" "+unit["CapabilityBoundingSet"]), " cap_", ",+")
	cmd := m.command("exec setpriv --bounding-set=-all" + kept + " " + unit["ExecStart"])
	manager := rig.NewServiceManager(m.t)
	for name, value := range manager.Environment() {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	var log child.Output
	cmd.Stdout = &log
	cmd.Stderr = &log
	service, err := child.Start(cmd)
	rig.Must(m.t, err)
	m.t.Cleanup(func() {
		service.Kill()
		if m.t.Failed() {
			m.t.Log(log.String())
		}
	})
	rig.Eventually(m.t, "the service is ready", func() bool { return service.Exited() || manager.Notices() != "" })
	if manager.Notices() != "READY=1" {
		m.t.Fatal("the service did not start")
	}
	return func() {
		m.t.Helper()
		service.Signal(syscall.SIGTERM)
		if state := service.Wait(); !state.Success() {
			m.t.Errorf("the service did not stop cleanly: %v", state)
		}
	}
}
