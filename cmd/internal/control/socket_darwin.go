package control

import (
	"path/filepath"
	"syscall"
)

const errRefused = syscall.ECONNREFUSED

func withSocketPath(dir string, use func(path string) error) error {
	return use(filepath.Join(dir, socketName))
}
