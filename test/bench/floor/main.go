// Floor does the bare work of a scenario in Go, with no state, retries, metadata or
// syncing, and with its concurrency set by hand. It shows how much there is left to win.
//
//	floor put|stat DIR BUCKET/PREFIX
//	floor get BUCKET/PREFIX DIR
//	floor read hdfs://NAMENODE/PATH IGNORED
package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

func main() {
	debug.SetGCPercent(800)
	var err error
	from := os.Args[2]
	to := os.Args[3]
	switch os.Args[1] {
	case "put":
		err = putTree(from, to)
	case "read":
		err = readHDFS(from)
	case "get":
		err = getTree(strings.TrimSuffix(from, "/"), to)
	default:
		var group errgroup.Group
		group.SetLimit(8)
		err = statTree(&group, from)
		err = errors.Join(err, group.Wait())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "floor:", err)
		os.Exit(1)
	}
}

func statTree(group *errgroup.Group, path string) error {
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
		descend := func() error { return statTree(group, filepath.Join(path, name)) }
		if group.TryGo(descend) {
			continue
		}
		if err := descend(); err != nil {
			return err
		}
	}
	return nil
}

// inFlight is enough to keep two cores busy on the far network.
func inFlight() *errgroup.Group {
	group := &errgroup.Group{}
	group.SetLimit(384)
	return group
}

func putTree(root, prefix string) error {
	group := inFlight()
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			group.Go(func() error { return putFile(filepath.Join(root, name), prefix+"/"+name) })
		}
		return err
	})
	return errors.Join(err, group.Wait())
}

func getTree(location, root string) error {
	bucket, folder, _ := strings.Cut(location, "/")
	group := inFlight()
	query := url.Values{"list-type": {"2"}, "prefix": {folder + "/"}}
	for {
		var page struct {
			NextContinuationToken string
			Contents              []struct{ Key string }
		}
		if err := callXML("GET", bucket, query, "", &page); err != nil {
			return err
		}
		for _, object := range page.Contents {
			group.Go(func() error { return getFile(bucket+"/"+object.Key, filepath.Join(root, object.Key[len(folder):])) })
		}
		query.Set("continuation-token", page.NextContinuationToken)
		if page.NextContinuationToken == "" {
			return group.Wait()
		}
	}
}

func getFile(key, path string) error {
	reply, err := call("GET", key, nil, nil, nil, 0)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, body, 0o644)
}
