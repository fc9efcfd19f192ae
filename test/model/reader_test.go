package model

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sys/unix"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3server"
)

type observation struct{ name, content, when string }

// observations has what was read at the destination and is yet to be checked.
type observations struct {
	mu   sync.Mutex
	read []observation
}

func (r *observations) add(name, content string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.read = append(r.read, observation{name, content, timestamp()})
}

func (r *observations) take() (read []observation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	read = r.read
	r.read = nil
	return read
}

// keepReading reads the destination until the test ends. Errors are left out: a key may go at any time.
func (m *model) keepReading() {
	var reading sync.WaitGroup
	m.t.Cleanup(reading.Wait)
	if m.world.to == directoryEnd {
		reading.Go(func() { m.readDirectory(m.t.Context()) })
		return
	}
	reading.Go(func() { m.readBucket(m.t.Context()) })
}

// readBucket polls every key. The network also has a key read after each write to it, so no state is missed.
func (m *model) readBucket(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(250 * time.Millisecond) {
		keys, _ := s3server.Keys(ctx, m.job.Bucket.Client, m.job.Bucket.Name, rig.Prefix)
		for _, key := range keys {
			m.network.serially(func() { m.readObject(key) })
		}
	}
}

func (m *model) readObject(key string) {
	if strings.HasSuffix(key, "/") || rig.IsReserved(key) {
		return
	}
	object, err := m.job.Bucket.Client.GetObject(m.t.Context(), &s3.GetObjectInput{Bucket: &m.job.Bucket.Name, Key: &key})
	if err != nil {
		return
	}
	defer object.Body.Close()
	if content, err := io.ReadAll(object.Body); err == nil {
		m.observed.add(strings.TrimPrefix(key, rig.Prefix), string(content))
	}
}

// readDirectory polls the directory, and faster while a kill waits for the next write.
func (m *model) readDirectory(ctx context.Context) {
	ctimes := map[string]syscall.Timespec{}
	for ctx.Err() == nil {
		m.readChangedFiles(ctimes)
		if m.victim.Load() == nil {
			time.Sleep(5 * time.Millisecond)
		} else {
			time.Sleep(200 * time.Microsecond)
		}
	}
}

// readChangedFiles reads each file whose ctime is not the one noted, and notes the new one.
func (m *model) readChangedFiles(ctimes map[string]syscall.Timespec) {
	_ = filepath.Walk(m.target.Root, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return nil //nolint:nilerr // it has gone
		}
		if info.IsDir() && info.Name() == rig.ReservedFolder {
			return fs.SkipDir
		}
		ctime := info.Sys().(*syscall.Stat_t).Ctim
		if ctimes[path] == ctime {
			return nil
		}
		ctimes[path] = ctime
		if !strings.HasPrefix(info.Name(), rig.TempPrefix) {
			m.readFile(path)
		}
		if !info.IsDir() {
			m.killVictim()
		}
		return nil
	})
}

func (m *model) readFile(path string) {
	name := strings.TrimPrefix(path, m.target.Root+"/")
	if leadsTo, err := os.Readlink(path); err == nil {
		m.observed.add(name+rig.LinkSuffix, leadsTo)
	} else if content, err := os.ReadFile(path); err == nil { // the model's links dangle, so none is followed
		m.observed.add(name, string(content))
	}
}

// fileID is a file of the tree, whatever its names. Inode numbers alone are soon used again.
type fileID struct {
	inode uint64
	born  unix.StatxTimestamp
}

func (m *model) stat(name string) (stat unix.Statx_t) {
	path := m.job.Source.Path(strings.TrimSuffix(name, rig.LinkSuffix))
	m.job.Must(unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &stat))
	return stat
}

func (m *model) noteVersions() rig.Files {
	files := m.job.Source.Files()
	for name, content := range files {
		stat := m.stat(name)
		file := fileID{stat.Ino, stat.Btime}
		addToSet(m.files, name, file)
		addToSet(m.versions, file, content)
	}
	return files
}

func addToSet[K, V comparable](sets map[K]map[V]bool, key K, value V) {
	if sets[key] == nil {
		sets[key] = map[V]bool{}
	}
	sets[key][value] = true
}

// checkReads allows all versions of each file that a name has stood for, since an open file may move
// and change before it is read.
func (m *model) checkReads() {
	for _, object := range m.observed.take() {
		whole := isLogVersion(object)
		for file := range m.files[object.name] {
			whole = whole || m.versions[file][object.content]
		}
		if !whole {
			m.t.Fatalf("at %s%s held %.32q (%d bytes), which is no version of its file",
				object.when, object.name, object.content, len(object.content))
		}
		m.totals.add(countReads)
		if object.name == busyLog {
			m.totals.add(countLogReads)
		}
	}
}
