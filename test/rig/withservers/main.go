// Withservers runs a command beside the S3 servers that the tests of all packages then share.
// Otherwise each package starts its own, and SeaweedFS takes a quarter of a minute to accept its first write.
//
//	TEST_S3_SERVER=seaweedfs go run ./test/rig/withservers go test ./test/...
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"

	"golang.org/x/sync/errgroup"

	"sync-agent/test/rig/s3server"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "withservers:", err)
		os.Exit(1)
	}
}

func run(command []string) error {
	if len(command) == 0 {
		return errors.New("name the command to run")
	}
	// Ctrl-C ends the servers and the command. This process stays to remove their data.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	dir, err := os.MkdirTemp("", "servers")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	variables := []string{s3server.FirstVariable, s3server.SecondVariable}
	servers := make([]*s3server.Server, len(variables))
	var starting errgroup.Group
	for i := range servers {
		starting.Go(func() (err error) {
			servers[i], err = s3server.Start(s3server.ChosenKind(), dir, nil)
			return err
		})
	}
	if err := starting.Wait(); err != nil {
		return err
	}

	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	for i, server := range servers {
		defer server.Stop()
		cmd.Env = append(cmd.Environ(), variables[i]+"="+server.Endpoint, variables[i]+s3server.FilerSuffix+"="+server.Filer)
	}
	return cmd.Run()
}
