// Package hook runs the programs that a job's settings name. No shell reads their
// arguments, and no error repeats them, since they may hold a secret.
package hook

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"time"

	"sync-agent/state/entry"
)

var ErrNoProgram = entry.Refusal("it names no program that can be run",
	`no shell reads it; write a list, such as ["/usr/local/bin/program", "--option"]`)

// grace is how long a program gets to tidy up once it is told to end, and how long
// what it has left in the background may keep its output open.
const grace = 2 * time.Second

// Command is one run of a program. Its stderr is the agent's.
type Command struct {
	Argv []string
	// Env is added to the agent's environment, as NAME=VALUE.
	Env   []string
	Stdin io.Reader
	// Stdout is the agent's stderr if it is nil: the agent's stdout is for results, and may be JSON.
	Stdout io.Writer
	// Timeout is zero for none.
	Timeout     time.Duration
	TimeoutCure string
}

// Run ends the program and its children when ctx ends or the time is up.
func (c Command) Run(ctx context.Context) error {
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.Timeout, entry.Refusal("it was ended after "+c.Timeout.String(), c.TimeoutCure))
		defer cancel()
	}
	command := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	command.Env = append(os.Environ(), c.Env...)
	command.Stdin = c.Stdin
	command.Stdout = c.Stdout
	command.Stderr = stderr()
	if c.Stdout == nil {
		command.Stdout = command.Stderr
	}
	command.WaitDelay = grace
	err := runInGroup(ctx, command)
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
		return ErrNoProgram
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return err
}
