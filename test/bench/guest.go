package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// guest reads a tree that is not in the page cache, and looks at how much of it is there afterwards.
var guest = scenario{
	name:      "guest",
	goal:      "the page cache is left as it was",
	input:     input{files: 200, perDir: 100, size: 10 << 20},
	work:      copySmall,
	endpoints: "near",
	run: func(t *trial) (result, error) {
		if _, err := t.cachedBytes(true); err != nil {
			return result{}, err
		}
		r, err := upload(t)
		if err != nil {
			return r, err
		}
		cached, err := t.cachedBytes(false)
		r.note = fmt.Sprintf("%.1f%% of the tree is left in the cache", 100*float64(cached)/float64(t.source.bytes))
		return r, err
	},
}

func (t *trial) cachedBytes(evict bool) (int64, error) {
	var cached atomic.Int64
	err := inParallel(len(t.source.files), func(i int) error {
		file, err := os.Open(filepath.Join(t.source.dir, t.source.files[i].name))
		if err != nil {
			return err
		}
		defer file.Close()
		if evict {
			return unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED)
		}
		var stat unix.Cachestat_t
		if err := unix.Cachestat(uint(file.Fd()), &unix.CachestatRange{}, &stat, 0); err != nil {
			return errors.Join(errors.New("this scenario needs Linux 6.5"), err)
		}
		cached.Add(int64(stat.Cache) * int64(os.Getpagesize()))
		return nil
	})
	return cached.Load(), err
}
