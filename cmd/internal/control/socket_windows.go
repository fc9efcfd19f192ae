package control

import (
	"path/filepath"

	"golang.org/x/sys/windows"
)

const errRefused = windows.WSAECONNREFUSED

func withSocketPath(dir string, use func(path string) error) error {
	return use(filepath.Join(dir, socketName))
}
