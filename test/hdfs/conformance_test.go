//go:build hdfs

package hdfs

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/dir"
	"sync-agent/syncer/store/hdfs"
	"sync-agent/syncer/store/storetest"
	"sync-agent/test/rig"
	"sync-agent/test/rig/hadoop"
	"sync-agent/watcher/filter"
)

var folderCount atomic.Int64

func newFolder() string { return fmt.Sprint("folder", folderCount.Add(1)) }

func optionsAt(t *testing.T, h *rig.HDFS, folder, user string) hdfs.Options {
	properties := hadoop.Properties{"dfs.blocksize": "1m"}
	cluster, err := hdfs.FindCluster(h.Cluster.Address, user, func(name string) string { return properties[name] })
	rig.Must(t, err)
	return hdfs.Options{Location: hdfs.Location{Cluster: cluster, Path: h.Path(folder)}, Pace: pace.NewEndpoint(pace.Options{})}
}

func openDestination(t *testing.T, options hdfs.Options, source store.Source) *dir.Destination {
	fs := hdfs.NewFileSystem(options, "salt")
	t.Cleanup(fs.Close)
	return dir.NewDestination(fs, dir.Options{
		Pace: options.Pace,
		Folder: func(ctx context.Context, dir entry.Path) (*store.Meta, error) {
			return store.FolderMeta(ctx, source, dir)
		},
	})
}

func TestHDFSConformsAsADestination(t *testing.T) {
	t.Parallel()
	h := rig.NewHDFS(t)
	storetest.Destination(t, func(t *testing.T, source store.Source) store.Destination {
		return openDestination(t, optionsAt(t, h, newFolder()+"/not/made/yet", superuser(t)), source)
	}, storetest.Links)
}

// An ordinary user gets other answers than the superuser, as for a path below a file.
func TestHDFSConformsAsASource(t *testing.T) {
	t.Parallel()
	h := rig.NewHDFS(t)
	storetest.Source(t, func(t *testing.T, files storetest.Files, rules *filter.Filter) (store.Source, storetest.Rewrite) {
		options := optionsAt(t, h, newFolder(), "reader")
		client := connect(t, h)
		write := func(p entry.Path, text string) {
			name := path.Join(options.Location.Path, string(p))
			rig.Must(t, client.MkdirAll(path.Dir(name), 0o755))
			rig.Must(t, client.RemoveAll(name))
			file, err := client.Create(name)
			rig.Must(t, err)
			_, err = io.Copy(file, io.LimitReader(strings.NewReader(text), int64(len(text))))
			rig.Must(t, err)
			finish(t, file)
		}
		for p, text := range files {
			write(p, text)
		}
		source := hdfs.NewSource(options, rules)
		t.Cleanup(source.Close)
		return source, write
	})
}

// A resumed run removes the drafts of all the files that were left, while its first writes make their folders.
func TestHDFSMakesAFolderWhileDraftsAreRemoved(t *testing.T) {
	t.Parallel()
	h := rig.NewHDFS(t)
	options := optionsAt(t, h, "new", superuser(t))
	d := openDestination(t, options, hdfs.NewSource(optionsAt(t, h, "", superuser(t)), &filter.Filter{}))
	var removers sync.WaitGroup
	defer removers.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	for range 4 {
		removers.Go(func() {
			for ctx.Err() == nil {
				_ = d.Abort(ctx, &entry.Upload{Key: "a/b/left"})
			}
		})
	}
	_, err := d.Put(t.Context(), store.Target{Key: "a/b/", Path: "a/b/"}, store.Body{})
	rig.Must(t, err)
}

func TestHDFSCompletesAnUploadWhosePartsAreJoinedAlready(t *testing.T) {
	t.Parallel()
	h := rig.NewHDFS(t)
	h.Write("d", rig.Files{"taken": "in the way"})
	d := openDestination(t, optionsAt(t, h, "d", superuser(t)), nil)
	texts := []string{rig.Random(1, 1<<20), "last"}
	upload := &entry.Upload{Entry: entry.Entry{Size: 1<<20 + 4}, Key: "taken", PartSize: 1 << 20, Began: time.Now()}
	target := store.Target{Key: "taken", Path: "taken"}
	var err error
	upload.ID, err = d.Begin(t.Context(), target, upload)
	rig.Must(t, err)
	for i, text := range texts {
		body := store.Body{Size: int64(len(text)), Open: func() io.Reader { return strings.NewReader(text) }}
		etag, err := d.PutPart(t.Context(), upload, i+1, body)
		rig.Must(t, err)
		upload.Parts = append(upload.Parts, entry.Part{Number: i + 1, Size: body.Size, ETag: etag})
	}

	// The rename is refused, which leaves the draft as a kill before it would.
	target.IfAbsent = true
	if _, err := d.Complete(t.Context(), target, upload, entry.Checksum{}); err == nil {
		t.Fatal("a file was replaced")
	}
	held, err := d.Parts(t.Context(), upload)
	rig.Must(t, err)
	rig.WantEqual(t, "the number of parts", len(held), 2)
	target.IfAbsent = false
	_, err = d.Complete(t.Context(), target, upload, entry.Checksum{})
	rig.Must(t, err)
	h.WantFiles("d", rig.Files{"taken": strings.Join(texts, "")})
}

func TestHDFSListsAHugeFolderInPieces(t *testing.T) {
	t.Parallel()
	const count = 3100
	h := rig.NewHDFS(t)
	client := connect(t, h)
	for i := range count {
		rig.Must(t, client.MkdirAll(h.Path(fmt.Sprint("huge/", i)), os.ModePerm))
	}
	rules, err := filter.New(filter.Options{Excludes: []filter.Pattern{{Text: "*[1-9]"}}})
	rig.Must(t, err)
	source := hdfs.NewSource(optionsAt(t, h, "huge", superuser(t)), rules)
	defer source.Close()
	var top topListing
	rig.Must(t, source.Scan(t.Context(), entry.Scope{}, &top))
	slices.Sort(top.paths)
	if got := len(slices.Compact(top.paths)); got != count+1 || top.pieces < 2 || !top.complete {
		t.Errorf("%d paths came in %d pieces, which were called complete: %t", got, top.pieces, top.complete)
	}
}

// topListing notes what a scan says of its root.
type topListing struct {
	paths    []entry.Path
	pieces   int
	complete bool
}

func (*topListing) Enter(entry.Path, entry.Volume) error { return nil }

func (l *topListing) Visit(batch entry.Batch) error {
	if batch.Dir == entry.Root && batch.Extent == entry.Piece {
		l.pieces++
		for _, item := range batch.Items {
			l.paths = append(l.paths, item.Path)
		}
	}
	return nil
}

func (l *topListing) Complete(entry.Path, bool) error {
	l.complete = true
	return nil
}
