package control

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

const errRefused = syscall.ECONNREFUSED

// withSocketPath gets round the limit of 108 bytes on a socket's path.
func withSocketPath(dir string, use func(path string) error) error {
	if path := filepath.Join(dir, socketName); len(path) < 100 {
		return use(path)
	}
	open, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer open.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", open.Fd(), socketName))
}
