package rig

import (
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig/child"
)

// padding fills one page of a pipe.
var padding = strings.Repeat("\x00", 4*KiB)

// stream is the reader of one of a process's pipes.
type stream struct {
	child.Output
	// stalledPID is the process while its pipe is not to be read, and otherwise zero.
	stalledPID atomic.Int64
	waiting    atomic.Bool
	closed     atomic.Bool
}

func (s *stream) Write(p []byte) (int, error) {
	if s.closed.Load() {
		return 0, io.ErrClosedPipe
	}
	for s.isStalled() {
		s.waiting.Store(true)
		time.Sleep(10 * time.Millisecond)
	}
	s.waiting.Store(false)
	return s.Output.Write(p)
}

func (s *stream) isStalled() bool {
	pid := int(s.stalledPID.Load())
	return pid != 0 && unix.Kill(pid, 0) == nil
}

func (s *stream) String() string { return strings.ReplaceAll(s.Output.String(), "\x00", "") }

// StallStdout fills the pipe, and reads no more of it until ResumeOutput or the end of the process.
func (p *Process) StallStdout() { p.stall(&p.stdout, unix.Stdout) }

// StallStderr is StallStdout for the log.
func (p *Process) StallStderr() { p.stall(&p.stderr, unix.Stderr) }

// CloseStdout has the reader leave at the next line.
func (p *Process) CloseStdout() { p.stdout.closed.Store(true) }

func (p *Process) ResumeOutput() {
	p.stdout.stalledPID.Store(0)
	p.stderr.stalledPID.Store(0)
}

func (p *Process) stall(s *stream, descriptor int) {
	p.t.Helper()
	pipe, err := unix.Open(fmt.Sprintf("/proc/%d/fd/%d", p.PID(), descriptor), unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	Must(p.t, err)
	defer unix.Close(pipe)
	s.stalledPID.Store(int64(p.PID()))
	p.Eventually("the pipe is full", func() bool {
		readerWaits := s.waiting.Load()
		for {
			if _, err := unix.Write(pipe, []byte(padding)); err != nil {
				return readerWaits
			}
		}
	})
}
