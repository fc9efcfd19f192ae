// Floor does the bare work of a scenario in Go, with no state, retries, metadata or
// syncing, and with its concurrency set by hand. It shows how much there is left to win.
//
//	floor put|stat DIR BUCKET/PREFIX
//	floor get BUCKET/PREFIX DIR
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
	switch from, to := os.Args[2], os.Args[3]; os.Args[1] {
	case "put":
		err = putTree(from, to)
	case "get":
		err = getTree(strings.TrimSuffix(from, "/"), to)
	default:
		var group errgroup.Group
		group.SetLimit(8)
		err = errors.Join(statTree(&group, from), group.Wait())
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
	for i := 0; i < len(names) && err == nil; i++ {
		var st unix.Stat_t
		if err = unix.Fstatat(int(dir.Fd()), names[i], &st, unix.AT_SYMLINK_NOFOLLOW); st.Mode&unix.S_IFMT == unix.S_IFDIR {
			below := func() error { return statTree(group, filepath.Join(path, names[i])) }
			if !group.TryGo(below) {
				err = below()
			}
		}
	}
	return err
}

// inFlight is enough to keep two cores busy on the far link.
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
	for query := (url.Values{"list-type": {"2"}, "prefix": {folder + "/"}}); ; {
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
		if query.Set("continuation-token", page.NextContinuationToken); page.NextContinuationToken == "" {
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
	return errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, body, 0o644))
}
