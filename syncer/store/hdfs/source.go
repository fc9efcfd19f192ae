package hdfs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

var ErrSourceIsFile = entry.Refusal("the source is a file", "name its folder, and pick the file with -D includes=/NAME")

// Source reads a folder of HDFS, or of one of its snapshots.
type Source struct {
	client *client
	tree   tree
	home   string
}

func NewSource(opts Options, rules *filter.Filter) *Source {
	c := newClient(opts)
	files := tree{client: c, filter: rules, span: opts.Span, isSource: true}
	return &Source{client: c, tree: files, home: opts.Location.Live().String()}
}

func (s *Source) Close() { s.client.close() }

func (*Source) Traits() store.Traits { return traits }

func (s *Source) Check(ctx context.Context) error {
	return s.client.check(ctx, func(session *session) error {
		_, err := s.volume(session)
		return err
	})
}

// volume lets the guard tell the folder that was synced from another, and from an older snapshot of itself.
// It fails if the root is missing. All its files would else seem to have been deleted.
func (s *Source) volume(session *session) (entry.Volume, error) {
	location := s.client.Location
	root, err := session.stat(location.Path)
	switch {
	case errors.Is(err, entry.ErrAbsent):
		return entry.Volume{}, entry.Refusal("the source is not there, so nothing is sent or deleted", "check the path with hdfs dfs -ls")
	case err != nil:
		return entry.Volume{}, err
	case !isFolder(root):
		return entry.Volume{}, ErrSourceIsFile
	}
	volume := entry.Volume{FileSystem: Scheme, Inode: root.GetFileId(), Silent: true}
	volume.Lineage = entry.Lineage{Origin: s.home, Generation: time.Now().UnixMilli()}
	if top := location.snapshot(); top != "" {
		snapshot, err := session.stat(top)
		if err != nil {
			return entry.Volume{}, err
		}
		volume.FileSystem += ":" + top
		volume.Lineage.Generation = int64(snapshot.GetModificationTime()) // which is when it was made
	}
	return volume, nil
}

func (s *Source) findVolume(ctx context.Context) (volume entry.Volume, err error) {
	err = s.client.do(ctx, func(session *session) (err error) {
		volume, err = s.volume(session)
		return err
	})
	if isAnswer(err) && ctx.Err() == nil {
		err = &entry.Failure{Class: entry.ThisEndpoint, Err: fmt.Errorf("%s: %w", s.client.Location, err), Cure: entry.CureOf(err)}
	}
	return volume, err
}

func (s *Source) Scan(ctx context.Context, scope entry.Scope, visitor entry.Visitor) error {
	volume, err := s.findVolume(ctx)
	if err != nil {
		return err
	}
	return s.tree.scan(ctx, scope, volume, visitor)
}

func (s *Source) Open(ctx context.Context, path entry.Path, _ int64) (*store.Content, error) {
	if why := s.tree.filter.Check(path); why != "" {
		return nil, fmt.Errorf("%w: %s", entry.ErrExcluded, why)
	}
	open := s.openFile
	if path.IsDir() {
		open = s.openFolder
	}
	opened, err := open(ctx, path)
	if errors.Is(err, entry.ErrAbsent) {
		if _, rootErr := s.findVolume(ctx); rootErr != nil {
			return nil, rootErr
		}
	}
	if err != nil {
		return nil, err
	}
	return &store.Content{Entry: opened.version, Bytes: opened, Glance: opened.glance, Home: store.Home("", s.home, path), Networked: true}, nil
}

func (s *Source) openFile(ctx context.Context, path entry.Path) (*file, error) {
	st, err := s.client.find(ctx, path)
	switch {
	case err != nil:
		return nil, err
	case isFolder(st):
		return nil, entry.ErrNowDir
	}
	if err := unsupported(st); err != nil {
		return nil, err
	}
	opened := s.client.open(ctx, path, st)
	return opened, s.tree.noteXattrs(ctx, &opened.version)
}

func (s *Source) openFolder(ctx context.Context, dir entry.Path) (*file, error) {
	found, err := s.tree.findFolder(ctx, dir)
	if err != nil {
		return nil, err
	}
	own, err := s.tree.probe(ctx, found)
	return &file{version: own}, err
}

// IsOwnFolder reports whether a job has made the folder, to set files aside in. It makes such folders private.
func (s *Source) IsOwnFolder(folder entry.Path) bool {
	kept, err := s.client.find(pace.Impatient(context.Background()), folder.Parent()+entry.Path(entry.KeptFolder))
	if err != nil {
		return !errors.Is(err, entry.ErrAbsent) // what was set aside must not be sent on a guess
	}
	return isFolder(kept) && permissionOf(kept) == privateFolder
}

func (s *Source) HasFolder(ctx context.Context, dir entry.Path) (bool, error) {
	meta, err := store.FolderMeta(ctx, s, dir)
	return meta != nil, err
}
