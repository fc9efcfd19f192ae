package main

import (
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// guest reads a tree that is not in the page cache, and looks at how much of it is there afterwards.
var guest = scenario{
	name:      "guest",
	goal:      "the page cache is left as it was",
	input:     input{files: 200, perDir: 100, size: 10 << 20},
	work:      copySmall,
	endpoints: "near-tls",
	measures:  "upload",
	run: func(t *trial) (result, error) {
		if err := t.source.evict(); err != nil {
			return result{}, err
		}
		r, err := upload(t)
		if err != nil {
			return r, err
		}
		cached, err := t.source.cachedBytes()
		r.note = fmt.Sprintf("%.1f%% of the tree is left in the cache", 100*float64(cached)/float64(t.source.bytes))
		return r, err
	},
}

// evict drops the files from the page cache.
func (t *tree) evict() error {
	t.readAt = time.Time{}
	return t.eachOpenFile(func(fd uintptr) error { return unix.Fadvise(int(fd), 0, 0, unix.FADV_DONTNEED) })
}

func (t *tree) cachedBytes() (int64, error) {
	var cached atomic.Int64
	err := t.eachOpenFile(func(fd uintptr) error {
		var stat unix.Cachestat_t
		if err := unix.Cachestat(uint(fd), &unix.CachestatRange{}, &stat, 0); err != nil {
			return fmt.Errorf("this scenario needs Linux 6.5: %w", err)
		}
		cached.Add(int64(stat.Cache) * int64(os.Getpagesize()))
		return nil
	})
	return cached.Load(), err
}

func (t *tree) eachOpenFile(use func(fd uintptr) error) error {
	return inParallel(len(t.files), func(i int) error {
		file, err := os.Open(filepath.Join(t.dir, t.files[i].name))
		if err != nil {
			return err
		}
		defer file.Close()
		return use(file.Fd())
	})
}
