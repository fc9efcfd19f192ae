//go:build unix

package hook

import (
	"context"
	"os/exec"
	"syscall"
)

// runInGroup gives the program a process group of its own. A script's children then
// end with it, and Ctrl-C at the agent's terminal does not cut a clean-up short.
func runInGroup(ctx context.Context, command *exec.Cmd) error {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	signalGroup := func(signal syscall.Signal) error { return syscall.Kill(-command.Process.Pid, signal) }
	command.Cancel = func() error { return signalGroup(syscall.SIGTERM) }
	if err := command.Start(); err != nil {
		return err
	}
	err := command.Wait()
	if err != nil && ctx.Err() != nil {
		_ = signalGroup(syscall.SIGKILL) // mostly none is left
	}
	return err
}
