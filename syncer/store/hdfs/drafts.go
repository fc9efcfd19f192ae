package hdfs

import (
	"context"
	"errors"
	"path"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/dir"
)

// wholeDraft is a file under a temporary name. It is created by Write, since its lease is that of one session.
type wholeDraft struct {
	fs      *FileSystem
	at      place
	size    int64
	created *status
}

func (f *FileSystem) Create(_ context.Context, p entry.Path, size int64) (dir.WholeDraft, error) {
	at, err := f.placeOf(p)
	return &wholeDraft{fs: f, at: at, size: size}, err
}

func (d *wholeDraft) Write(ctx context.Context, fill dir.Fill) error {
	return d.fs.client.try(ctx, func(s *session) error {
		var file *newFile
		err := d.fs.replaceDraft(s, d.at, func() (err error) {
			file, err = s.create(d.at.draft, d.fs.client.Location.Cluster)
			return err
		})
		if err != nil {
			return err
		}
		d.created, _, err = file.fillAndClose(ctx, fill)
		return err
	})
}

func (d *wholeDraft) Commit(ctx context.Context, attrs entry.Attrs, modTime *entry.Time, replace bool) (written store.Written, err error) {
	err = d.fs.client.try(ctx, func(s *session) (err error) {
		finished := finishedFile{name: d.at.draft, before: d.created, size: d.size, attrs: attrs, modTime: modTime}
		written, err = d.fs.publish(s, finished, d.at, replace)
		return err
	})
	return written, err
}

func (*wholeDraft) Close() error { return nil }

// finishedFile is closed, and is still to get its attributes and its name.
type finishedFile struct {
	name    string
	before  *status // with its file ID, owners and permission
	size    int64
	attrs   entry.Attrs
	modTime *entry.Time
}

var errDraftSwapped = &entry.Failure{
	Class: entry.Transient,
	Err:   errors.New("its temporary file is not the one that was written"),
	Cure:  "run the job on one machine at a time, and leave its temporary files alone",
}

func (f *FileSystem) publish(s *session, file finishedFile, at place, replace bool) (store.Written, error) {
	// The time comes first, since setting it takes the right to write.
	if file.modTime != nil {
		if err := s.setModTime(file.name, *file.modTime); err != nil {
			return store.Written{}, err
		}
	}
	if err := s.applyAttrs(file.name, file.before, file.attrs); err != nil {
		return store.Written{}, err
	}
	st, err := s.stat(file.name)
	if err != nil {
		return store.Written{}, err
	}
	if st.GetFileId() != file.before.GetFileId() || sizeOf(st) != file.size {
		return store.Written{}, errDraftSwapped
	}
	if err := f.change(s, at, func() error { return s.rename(file.name, at.name, replace) }); err != nil {
		return store.Written{}, err
	}
	made := entry.Ref{Key: entry.Key(at.path), ETag: f.ETag(new(entryOf(at.path, st)))}
	return store.Written{Ref: made, XattrsLost: file.attrs.Xattrs != ""}, nil
}

func (f *FileSystem) Discard(ctx context.Context, p entry.Path) error {
	if Unfit(p) != "" {
		return nil
	}
	return f.at(ctx, p, func(s *session, at place) error {
		_, err := s.stat(at.draft)
		switch {
		case err == nil:
			return f.change(s, at, func() error { return s.delete(at.draft, true) })
		case errors.Is(err, entry.ErrAbsent):
			_, err = s.stat(path.Dir(at.draft))
		}
		return err
	})
}
