package hdfs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/dir"
)

// partedDraft is a private folder under a temporary name, with a file for each part, since HDFS writes a file
// only from start to end. A part is named NUMBER-ETAG once it is whole. The NameNode joins them without a copy.
type partedDraft struct {
	fs     *FileSystem
	at     place
	upload *entry.Upload
}

func (f *FileSystem) Begin(ctx context.Context, p entry.Path) (id string, err error) {
	err = f.at(ctx, p, func(s *session, at place) error {
		err := f.change(s, at, func() error {
			if err := s.delete(at.draft, true); err != nil {
				return err
			}
			return s.mkdir(at.draft, privateFolder, false)
		})
		if err != nil {
			return err
		}
		id, err = s.draftID(at)
		return err
	})
	return id, err
}

func (s *session) draftID(at place) (string, error) {
	st, err := s.stat(at.draft)
	return strconv.FormatUint(st.GetFileId(), 10), err
}

func (f *FileSystem) Reopen(ctx context.Context, upload *entry.Upload) (dir.PartedDraft, error) {
	draft := &partedDraft{fs: f, upload: upload}
	return draft, f.at(ctx, entry.Path(upload.Key), func(s *session, at place) error {
		draft.at = at
		id, err := s.draftID(at)
		if err == nil && id != upload.ID {
			return entry.ErrAbsent
		}
		return err
	})
}

func (d *partedDraft) nameOf(part entry.Part) string {
	return fmt.Sprintf("%s/%d-%s", d.at.draft, part.Number, part.ETag)
}

// use lends a session. Something that is missing in the draft has been removed since it was reopened.
func (d *partedDraft) use(ctx context.Context, use func(*session) error) error {
	err := d.fs.client.try(ctx, use)
	if errors.Is(err, entry.ErrAbsent) {
		return entry.WithCure(store.ErrNoSuchUpload, "leave the agent's temporary files alone while it runs")
	}
	return err
}

func (d *partedDraft) WritePart(ctx context.Context, number int, _ int64, fill dir.Fill) error {
	return d.use(ctx, func(s *session) error {
		unfinished := fmt.Sprintf("%s/%d", d.at.draft, number)
		// One that a kill has left is still leased to its writer.
		if err := s.delete(unfinished, false); err != nil {
			return err
		}
		file, err := s.create(unfinished, d.fs.client.Location.Cluster)
		if err != nil {
			return err
		}
		_, etag, err := file.fillAndClose(ctx, fill)
		if err != nil {
			return err
		}
		return s.rename(unfinished, d.nameOf(entry.Part{Number: number, ETag: etag}), true)
	})
}

func (d *partedDraft) Parts(ctx context.Context) (parts []entry.Part, err error) {
	err = d.use(ctx, func(s *session) error {
		var after []byte
		for {
			children, more, err := s.list(d.at.draft, after, statusOnly)
			for _, child := range children {
				after = child.GetPath()
				digits, etag, isWhole := strings.Cut(string(after), "-")
				if number, err := strconv.Atoi(digits); err == nil && isWhole {
					parts = append(parts, entry.Part{Number: number, Size: sizeOf(child), ETag: etag})
				}
			}
			if err != nil || !more {
				return err
			}
		}
	})
	if slices.ContainsFunc(parts, d.holdsAll) {
		return d.upload.Parts, err
	}
	return parts, err
}

// holdsAll is true of the first part once the others have been joined to it, as by a run that was then killed.
func (d *partedDraft) holdsAll(part entry.Part) bool {
	upload := d.upload
	return upload.HasAllParts() && part.Number == 1 && part.ETag == upload.Parts[0].ETag && part.Size == upload.Entry.Size
}

func (d *partedDraft) Commit(ctx context.Context, attrs entry.Attrs, modTime *entry.Time, replace bool) (written store.Written, err error) {
	var names []string
	for _, part := range d.upload.Parts {
		names = append(names, d.nameOf(part))
	}
	err = d.use(ctx, func(s *session) error {
		first, err := s.stat(names[0])
		if err != nil {
			return err
		}
		joined := finishedFile{name: names[0], before: first, size: d.upload.Entry.Size, attrs: attrs, modTime: modTime}
		switch {
		case sizeOf(first) != joined.size:
			if err := s.concat(names[0], names[1:]); err != nil {
				return err
			}
		case modTime != nil && *modTime == modTimeOf(first):
			joined.modTime = nil // an earlier try has set it, and may since have made the file read-only
		}
		written, err = d.fs.publish(s, joined, d.at, replace)
		if err != nil {
			return err
		}
		return s.delete(d.at.draft, true)
	})
	return written, err
}

func (*partedDraft) Close() error { return nil }
