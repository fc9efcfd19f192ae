package s3server

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"sync-agent/test/rig/child"
)

// launch is the programs of one server, and where they run. S3 is served on the first port.
type launch struct {
	ctx   context.Context // bounds the start
	dir   string
	ports []string
	cert  *Certificate
	env   []string

	log       child.Output
	processes []*child.Process
}

func (l *launch) server(kind Kind) error {
	switch kind {
	case Versity:
		return l.versity()
	case MinIO:
		return l.minio()
	case SeaweedFS:
		return l.seaweedFS()
	case Ceph:
		return l.ceph()
	case Garage:
		return l.garage()
	case Moto:
		return l.moto()
	}
	return fmt.Errorf("unknown server: choose one of %s", Kinds)
}

func (l *launch) address(port int) string { return "127.0.0.1:" + l.ports[port] }

// writeFile puts a file in the server's folder, and returns its path.
func (l *launch) writeFile(name, content string) (string, error) {
	path := filepath.Join(l.dir, name)
	return path, os.WriteFile(path, []byte(content), 0o600)
}

func (l *launch) start(program string, args ...string) (*child.Process, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir = l.dir
	cmd.Stdout = &l.log
	cmd.Stderr = &l.log
	cmd.Env = slices.Concat(l.env, []string{"HOME=" + l.dir, "PATH=" + os.Getenv("PATH"), "AWS_EC2_METADATA_DISABLED=true"})
	return child.Start(cmd)
}

// serve starts a program that runs for as long as the server does.
func (l *launch) serve(program string, args ...string) error {
	process, err := l.start(program, args...)
	if err == nil {
		l.processes = append(l.processes, process)
	}
	return err
}

// run waits for a program that sets something up.
func (l *launch) run(program string, args ...string) error {
	process, err := l.start(program, args...)
	if err != nil {
		return err
	}
	defer process.Kill()
	err = l.await(func() error {
		if !process.Exited() {
			return fmt.Errorf("%s is still running", program)
		}
		return nil
	})
	if err == nil && !process.Wait().Success() {
		return fmt.Errorf("%s: %s", program, process.Wait())
	}
	return err
}

// await repeats an attempt until it succeeds, or a program of the server has ended.
func (l *launch) await(attempt func() error) error {
	for {
		err := attempt()
		switch {
		case err == nil:
			return nil
		case slices.ContainsFunc(l.processes, (*child.Process).Exited):
			return errExited
		case l.ctx.Err() != nil:
			return fmt.Errorf("not ready after %v: %w", startTimeout, err)
		}
		time.Sleep(25 * time.Millisecond)
	}
}

// inTurn stops at the first step that fails.
func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
