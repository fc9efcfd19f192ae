package transfer

import (
	"sync"

	"sync-agent/state/entry"
)

// Journal keeps the checkpoints of multipart uploads.
type Journal interface {
	UploadPaths() ([]entry.Path, error)
	Upload(entry.Path) (*entry.Upload, error)
	SaveUpload(*entry.Upload) error
	SavePart(entry.Path, entry.Part) error
	DropUpload(entry.Path) error
}

// checkpoints knows which paths have one, and so spares all others a query.
type checkpoints struct {
	journal Journal
	paths   sync.Map // of entry.Path
}

func loadCheckpoints(journal Journal) (*checkpoints, error) {
	paths, err := journal.UploadPaths()
	if err != nil {
		return nil, err
	}
	c := &checkpoints{journal: journal}
	for _, path := range paths {
		c.paths.Store(path, true)
	}
	return c, nil
}

// Checkpoint returns the path's unfinished upload, or nil.
func (m *Mover) Checkpoint(path entry.Path) (*entry.Upload, error) {
	if _, exists := m.checkpoints.paths.Load(path); !exists {
		return nil, nil
	}
	return m.checkpoints.journal.Upload(path)
}

func (c *checkpoints) save(upload *entry.Upload) error {
	c.paths.Store(upload.Entry.Path, true)
	return c.journal.SaveUpload(upload)
}

func (c *checkpoints) drop(path entry.Path) error {
	if err := c.journal.DropUpload(path); err != nil {
		return err
	}
	c.forget(path)
	return nil
}

func (c *checkpoints) forget(path entry.Path) { c.paths.Delete(path) }
