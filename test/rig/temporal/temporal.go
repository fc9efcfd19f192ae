// Package temporal runs Temporal's own development server, from the temporal program on PATH.
package temporal

import (
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strconv"
	"time"

	"sync-agent/test/rig/child"
)

const startTimeout = 2 * time.Minute

// Server keeps its data in memory.
type Server struct {
	Address string
	home    string
	process *child.Process
}

// Start returns once the default namespace can be used.
func Start(home string) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("find a free port: %w", err)
	}
	listener.Close()
	s := &Server{Address: listener.Addr().String(), home: home}
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	cmd := s.command("server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port)
	var log child.Output
	cmd.Stdout = &log
	cmd.Stderr = &log
	if s.process, err = child.Start(cmd); err != nil {
		return nil, fmt.Errorf("%w; conda-forge has it as temporalio-cli", err)
	}
	deadline := time.Now().Add(startTimeout)
	for !s.process.Exited() && time.Now().Before(deadline) {
		if _, err = s.Run("workflow", "count"); err == nil {
			return s, nil
		}
		time.Sleep(200 * time.Millisecond)
	}
	s.Stop()
	return nil, errors.Join(fmt.Errorf("the Temporal server did not start: %s", &log), err)
}

func (s *Server) Stop() { s.process.Kill() }

// Run gives the output of a command of Temporal's own client.
func (s *Server) Run(args ...string) (string, error) {
	output, err := s.command(append(args, "--address", s.Address)...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("temporal %q: %w: %s", args, err, output)
	}
	return string(output), err
}

func (s *Server) command(args ...string) *exec.Cmd {
	cmd := exec.Command("temporal", args...)
	cmd.Env = []string{"HOME=" + s.home}
	return cmd
}
