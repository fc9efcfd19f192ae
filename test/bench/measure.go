package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig/child"
)

const (
	// measureVariable turns this program into the wrapper of measure.
	measureVariable = "BENCH_MEASURE"
	// flushVariable, in a command's environment, names a folder. The run then lasts until that is on the disk.
	flushVariable = "BENCH_FLUSH"
)

// usage is what a run cost.
type usage struct {
	Wall, CPU time.Duration
	Peak      uint64
	Capped    bool
	Failure   string
}

// measure runs a command for at most limit. It goes through a fresh copy of this program, because Linux
// starts a child's peak memory at its parent's, and the sink makes ours large.
func measure(cmd *exec.Cmd, limit time.Duration) (usage, error) {
	var report child.Output
	wrapper := exec.Command("/proc/self/exe", append([]string{"-cap", limit.String(), "--"}, cmd.Args...)...)
	wrapper.Env = append(cmd.Environ(), measureVariable+"=1")
	wrapper.Dir = cmd.Dir
	wrapper.Stdout = &report
	wrapper.Stderr = cmd.Stderr
	process, err := child.Start(wrapper)
	if err != nil {
		return usage{}, err
	}
	process.Wait()
	var u usage
	if json.Unmarshal([]byte(report.String()), &u) != nil {
		return u, fmt.Errorf("could not run %s", cmd.Args[0])
	}
	if u.Failure != "" {
		return u, errors.New(u.Failure)
	}
	return u, nil
}

// measureChild is the wrapper. It runs a command with all output on stderr, and prints its usage.
func measureChild(limit time.Duration, args []string) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout = os.Stderr
	cmd.Stderr = os.Stderr
	began := time.Now()
	process, err := child.Start(cmd)
	if err != nil {
		return err
	}
	timer := time.AfterFunc(limit, process.Kill)
	state := process.Wait()
	u := usage{
		CPU:    state.UserTime() + state.SystemTime(),
		Peak:   uint64(state.SysUsage().(*syscall.Rusage).Maxrss) << 10,
		Capped: !timer.Stop(),
	}
	if !state.Success() && !u.Capped {
		u.Failure = state.String()
	}
	if dir := os.Getenv(flushVariable); dir != "" && state.Success() {
		cpu, err := flush(dir)
		if err != nil {
			return err
		}
		u.CPU += cpu
	}
	u.Wall = time.Since(began)
	return json.NewEncoder(os.Stdout).Encode(u)
}

// flush syncs a folder's file system. Its CPU time lacks that of the kernel's own threads, as does any program's.
func flush(path string) (cpu time.Duration, err error) {
	dir, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer dir.Close()
	var before, after unix.Timespec
	beforeErr := unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &before)
	syncErr := unix.Syncfs(int(dir.Fd()))
	afterErr := unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &after)
	return time.Duration(after.Nano() - before.Nano()), errors.Join(beforeErr, syncErr, afterErr)
}
