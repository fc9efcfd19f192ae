package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sys/unix"
)

// getTree leaves the last sync to the benchmark, as peers do.
func getTree(location, root string) error {
	// More writers than cores would only fight over the file system's locks.
	writers := newPool(runtime.NumCPU())
	defer writers.pending.Wait()
	readers := newPool(requestsInFlight)
	defer readers.pending.Wait()
	return remote.list(location, func(page []object) error {
		if len(page) == 0 {
			return nil
		}
		if err := os.MkdirAll(filepath.Dir(root+page[0].name), 0o755); err != nil {
			return err
		}
		for _, o := range page {
			readers.run(func() error {
				if o.size > bufferSize {
					return getInPlace(o, root+o.name)
				}
				body := make([]byte, o.size)
				err := remote.readInto(body, o, 0)
				writers.run(func() error { return writeFile(root+o.name, body) })
				return err
			})
		}
		return nil
	})
}

func writeFile(path string, body []byte) error {
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CREAT, 0o644)
	if err != nil {
		return err
	}
	_, err = unix.Write(fd, body)
	return errors.Join(err, unix.Close(fd))
}

// getInPlace writes each range where it belongs as it arrives.
func getInPlace(o object, path string) error {
	file, err := open(path, unix.O_WRONLY|unix.O_CREAT)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := unix.Fallocate(int(file.Fd()), 0, 0, o.size); err != nil {
		return err
	}
	eachPart(o.size, func(offset, length int64) error {
		return remote.read(o, offset, length, func(body io.Reader) error {
			err := copyN(io.NewOffsetWriter(file, offset), body, length)
			return errors.Join(err, writeBack(int(file.Fd()), offset, length))
		})
	})
	return nil
}

// writeBack frees a range's pages for the next, which costs less than fresh ones.
func writeBack(fd int, offset, length int64) error {
	if err := unix.SyncFileRange(fd, offset, length, unix.SYNC_FILE_RANGE_WRITE_AND_WAIT); err != nil {
		return err
	}
	return unix.Fadvise(fd, offset, length, unix.FADV_DONTNEED)
}
