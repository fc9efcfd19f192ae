package collision

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"sync-agent/cmd/internal/job"
	"sync-agent/configs"
	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store/s3"
	"sync-agent/watcher/localfs"
)

// names are those in one folder. A subfolder's ends in a slash.
type names map[entry.Path]bool

// source lists a job's source one folder at a time, and each only once.
type source struct {
	wiring  *job.Wiring
	folders map[entry.Path]names
	// complete says that folders holds all that can be known.
	complete bool
}

var errEnough = errors.New("enough names have been listed")

func newSource(wiring *job.Wiring) *source {
	return &source{wiring: wiring, folders: map[entry.Path]names{}}
}

func (s *source) takes(path entry.Path) bool { return s.wiring.Filter.Check(path) == "" }

func (s *source) hasFolder(ctx context.Context, dir entry.Path) bool {
	return s.takes(dir) && s.list(ctx, dir) != nil
}

// list leaves out what the job's filters do. It returns nil for a folder that the source lacks, or that cannot be read.
func (s *source) list(ctx context.Context, dir entry.Path) names {
	if listed, known := s.folders[dir]; known || s.complete {
		return listed
	}
	var listed names
	switch s.wiring.Config.From.Kind {
	case configs.Directory:
		listed = s.listDirectory(dir)
	case configs.Bucket:
		listed = s.listBucket(ctx, dir)
	case configs.HDFS:
		listed = s.listTree(ctx, dir)
	case configs.List:
		s.readList(ctx)
		return s.folders[dir]
	}
	for name := range listed {
		if !s.takes(dir + name) {
			delete(listed, name)
		}
	}
	s.folders[dir] = listed
	return listed
}

func (s *source) listDirectory(dir entry.Path) names {
	links := s.wiring.Config.Symlinks
	path := s.wiring.Tree.Abs(dir)
	behindLink := localfs.RealPath(path) != path
	if !isDirectory(path) || (behindLink && links != localfs.FollowLinks) {
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer folder.Close()
	children, _ := folder.ReadDir(maxNames) // what was read before an error still counts
	listed := names{}
	for _, child := range children {
		name := entry.Path(child.Name())
		isLink := child.Type() == fs.ModeSymlink
		leadsToFolder := isLink && links == localfs.FollowLinks && isDirectory(filepath.Join(path, child.Name()))
		switch {
		case child.IsDir(), leadsToFolder:
			listed[name+"/"] = true
		case child.Type().IsRegular(), isLink && links != localfs.SkipLinks:
			listed[name] = true
		}
	}
	return listed
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// listTimeout keeps a source that does not answer from holding up the other jobs.
const listTimeout = 10 * time.Second

func (s *source) listBucket(ctx context.Context, dir entry.Path) names {
	ctx, cancel := context.WithTimeout(pace.Impatient(ctx), listTimeout)
	defer cancel()
	from := s.wiring.Config.From
	bucket, err := s3.Open(ctx, s3.Options{
		Remote: from.Remote,
		Bucket: from.Bucket,
		Prefix: from.Prefix + string(dir),
		Pace:   pace.NewEndpoint(pace.Options{}),
	})
	if err != nil {
		return nil
	}
	defer bucket.Close()
	listed := names{}
	err = bucket.ListDir(ctx, "", func(page s3.Page) error {
		for _, object := range page.Objects {
			listed[entry.Path(object.Key)] = true
		}
		for _, folder := range page.Folders {
			listed[entry.Path(folder)] = true
		}
		if len(listed) >= maxNames {
			return errEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		s.complete = true // each further folder would wait as long
	}
	if len(listed) == 0 {
		return nil
	}
	delete(listed, entry.Root) // the folder's own marker
	return listed
}

// readList leaves a pipe alone, since the job could not read it again.
func (s *source) readList(ctx context.Context) {
	s.complete = true
	info, err := os.Stat(s.wiring.Config.From.Path)
	if err != nil || (!info.Mode().IsRegular() && !info.IsDir()) {
		return
	}
	// What was read before an error still counts.
	_ = s.wiring.Source.Scan(ctx, entry.Scope{Dir: entry.Root}, &keyCollector{folders: s.folders})
}

// keyCollector sorts a list's keys into folders.
type keyCollector struct {
	mu      sync.Mutex
	folders map[entry.Path]names
	keys    int
}

func (*keyCollector) Enter(entry.Path, entry.Volume) error { return nil }
func (*keyCollector) Complete(entry.Path, bool) error      { return nil }

func (c *keyCollector) Visit(batch entry.Batch) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range batch.Items {
		if item := &batch.Items[i]; item.Verdict == entry.Eligible {
			c.add(item.Path)
		}
	}
	c.keys += len(batch.Items)
	if c.keys >= maxNames {
		return errEnough
	}
	return nil
}

func (c *keyCollector) add(path entry.Path) {
	for path != entry.Root {
		dir := path.Parent()
		if c.folders[dir] == nil {
			c.folders[dir] = names{}
		}
		c.folders[dir][entry.Path(strings.TrimPrefix(string(path), string(dir)))] = true
		path = dir
	}
}
