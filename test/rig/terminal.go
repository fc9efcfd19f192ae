package rig

import (
	"fmt"
	"io"
	"os"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig/child"
)

// Terminal is one of 80 columns.
type Terminal struct {
	Device   *os.File // for a program's streams
	Keyboard io.Writer
	Screen   *child.Output
}

func NewTerminal(t testing.TB) *Terminal {
	t.Helper()
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	Must(t, err)
	fd := int(master.Fd())
	Must(t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	Must(t, unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 80}))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	Must(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	Must(t, err)
	t.Cleanup(func() { terminal.Close() })
	screen := &child.Output{}
	go func() {
		defer master.Close()
		_, _ = io.Copy(screen, master) // it ends with an error when the terminal is closed
	}()
	return &Terminal{Device: terminal, Keyboard: master, Screen: screen}
}
