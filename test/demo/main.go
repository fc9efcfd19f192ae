// Demo syncs a real tree to a local S3 server twice and shows the status. Run it with `make demo`.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"sync-agent/test/rig/child"
	"sync-agent/test/rig/s3server"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run() error {
	goroot, err := child.GoEnv("GOROOT")
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "demo")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	server, err := s3server.Start(s3server.Versity, dir, nil)
	if err != nil {
		return err
	}
	defer server.Stop()
	if err := server.CreateBucket("demo"); err != nil {
		return err
	}
	fmt.Printf("Versity Gateway serves the bucket \"demo\" at %s until the demo ends.\n", server.Endpoint)

	state := filepath.Join(dir, "state")
	sync := []string{
		"sync", "--once", filepath.Join(goroot, "src", "net"), "s3://demo/net",
		"--endpoint", server.Endpoint, "--provider", s3server.Versity.Provider(), "--state", state,
	}
	for _, step := range []struct {
		title string
		args  []string
	}{
		{"The first run uploads the source of Go's net package.", sync},
		{"The second finds nothing to send.", sync},
		{"The state tells how the job stands.", []string{"status", "--state", state}},
	} {
		fmt.Printf("\n# %s\n$ bin/agent %s\n", step.title, strings.Join(step.args, " "))
		agent := exec.Command("bin/agent", step.args...)
		agent.Env = append(s3server.ClientEnv(), "HOME="+dir, "TERM="+os.Getenv("TERM"))
		agent.Stdout = os.Stdout
		agent.Stderr = os.Stderr
		if err := agent.Run(); err != nil {
			return fmt.Errorf("agent %s: %w", step.args[0], err)
		}
	}
	return nil
}
