package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// open spares the system calls with which os.OpenFile offers a file to the poller.
func open(path string, flags int) (*os.File, error) {
	fd, err := unix.Open(path, flags, 0o644)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

// readRange hands use a range of a file.
func readRange(path string, offset, length int64, use func(io.Reader) error) error {
	file, err := open(path, unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(io.NewSectionReader(file, offset, length))
}

func statTree(root, _ string) error {
	var group errgroup.Group
	group.SetLimit(8)
	err := statFolder(&group, root)
	return errors.Join(err, group.Wait())
}

func statFolder(group *errgroup.Group, path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	if err != nil {
		return err
	}
	for _, name := range names {
		var stat unix.Stat_t
		if err := unix.Fstatat(int(dir.Fd()), name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return err
		}
		if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
			continue
		}
		descend := func() error { return statFolder(group, filepath.Join(path, name)) }
		if group.TryGo(descend) {
			continue
		}
		if err := descend(); err != nil {
			return err
		}
	}
	return nil
}
