package dir

import (
	"context"
	"io"
	"slices"

	"github.com/minio/crc64nvme"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/watcher/localfs"
)

// diskDraft is one temporary file. Parts are written at their offsets.
type diskDraft struct {
	disk    *Disk
	file    *localfs.Draft
	growing *growingDraft
	upload  *entry.Upload // nil for a file that is written whole
}

func (d *Disk) Create(_ context.Context, path entry.Path, size int64) (WholeDraft, error) {
	file, err := d.writer.Create(path)
	if err != nil {
		return nil, err
	}
	return &diskDraft{disk: d, file: file, growing: &growingDraft{key: entry.Key(path), size: size}}, nil
}

func (d *Disk) Begin(_ context.Context, path entry.Path) (id string, err error) {
	d.room.forget(entry.Key(path))
	file, err := d.writer.Create(path)
	if err != nil {
		return "", err
	}
	id, err = file.ID()
	return id, closeAfter(file, err)
}

func (d *Disk) Reopen(_ context.Context, upload *entry.Upload) (PartedDraft, error) {
	growing := d.room.enter(upload)
	file, err := d.writer.Reopen(entry.Path(upload.Key), upload.ID)
	if err == nil {
		return &diskDraft{disk: d, file: file, growing: growing, upload: upload}, nil
	}
	defer d.room.leave(growing)
	if evicted := d.room.evicted(upload.Key); evicted != nil {
		return nil, evicted
	}
	return nil, err
}

func (d *Disk) Discard(_ context.Context, path entry.Path) error {
	defer d.room.forget(entry.Key(path))
	return d.writer.Discard(path)
}

func (d *diskDraft) Write(ctx context.Context, fill Fill) error { return d.writeAt(ctx, 0, fill) }

func (d *diskDraft) offsetOf(number int) int64 { return int64(number-1) * d.upload.PartSize }

func (d *diskDraft) WritePart(ctx context.Context, number int, size int64, fill Fill) error {
	offset := d.offsetOf(number)
	defer d.disk.room.measure(d.growing, d.file)
	if err := d.writeAt(ctx, offset, fill); err != nil {
		return err
	}
	return d.file.WriteBack(offset, size)
}

func (d *diskDraft) writeAt(ctx context.Context, offset int64, fill Fill) error {
	section := d.file.Section(offset)
	releases := d.disk.room.releases.Load()
	if _, err := fill(meteredWriter{ctx: ctx, meters: d.disk.pace.Meters, to: section}); err != nil {
		return d.disk.makeRoom(err, d.file, d.growing, releases)
	}
	return section.End()
}

// meteredWriter counts bytes against the job's bandwidth limits.
type meteredWriter struct {
	ctx    context.Context
	meters []pace.Meter
	to     io.Writer
}

func (w meteredWriter) Write(p []byte) (int, error) {
	for _, meter := range w.meters {
		for chunk := range slices.Chunk(p, pace.MeteredChunk) {
			if err := meter.Take(w.ctx, pace.Sent, len(chunk)); err != nil {
				return 0, err
			}
		}
	}
	return w.to.Write(p)
}

// Parts reads the recorded parts back, since a power cut may have lost some.
func (d *diskDraft) Parts(ctx context.Context) (parts []entry.Part, err error) {
	for _, part := range d.upload.Parts {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		crc := crc64nvme.New()
		size, err := io.Copy(crc, io.NewSectionReader(d.file, d.offsetOf(part.Number), part.Size))
		if err != nil {
			return nil, err
		}
		parts = append(parts, entry.Part{Number: part.Number, Size: size, ETag: partETag(crc.Sum(nil))})
	}
	return parts, nil
}

func (d *diskDraft) Commit(_ context.Context, attrs entry.Attrs, modTime *entry.Time, replace bool) (store.Written, error) {
	if d.upload != nil {
		defer d.disk.room.forget(d.upload.Key)
	}
	made, xattrsLost, err := d.file.Commit(attrs, modTime, replace)
	return store.Written{Ref: refOf(&made), XattrsLost: xattrsLost}, err
}

func (d *diskDraft) Close() error {
	if d.upload != nil {
		defer d.disk.room.leave(d.growing)
	}
	return d.file.Close()
}
