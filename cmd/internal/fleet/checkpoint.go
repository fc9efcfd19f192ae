package fleet

import (
	"encoding/json"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer"
)

// checkpointBytes bounds a heartbeat. Temporal keeps those of all workers in the run's one
// record, and ends a run whose record outgrows a few megabytes.
const checkpointBytes = 64 << 10

// takeOver keeps a checkpoint that the state has already, since that one has its parts.
func takeOver(db *state.DB, uploads []entry.Upload) error {
	for i := range uploads {
		own, err := db.Upload(uploads[i].Entry.Path)
		if err == nil && (own == nil || own.Began.Before(uploads[i].Began)) {
			err = db.SaveUpload(&uploads[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// follow has the checkpoints come from an open engine, or stay as they are at its end.
func (s *shard) follow(engine *syncer.Engine) {
	s.checkpoint()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.engine = engine
}

func (s *shard) checkpoint() checkpoint {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.engine == nil {
		return s.latest
	}
	if live := s.engine.Live(); live != nil {
		s.latest.Counts = live.Counts
		s.latest.Counts.Bytes += s.Resume.Counts.Bytes
	}
	if uploads, err := openUploads(s.engine.State.Reader); err == nil { // or else the engine will say so
		s.latest.Uploads = uploads
	}
	return s.latest
}

func openUploads(index *state.Reader) (uploads []entry.Upload, err error) {
	paths, err := index.UploadPaths()
	for i, room := 0, checkpointBytes; i < len(paths) && room > 0 && err == nil; i++ {
		var upload *entry.Upload
		if upload, err = index.Upload(paths[i]); upload != nil {
			upload.Parts = nil
			text, _ := json.Marshal(upload) // plain values always marshal
			if room -= len(text); room >= 0 {
				uploads = append(uploads, *upload)
			}
		}
	}
	return uploads, err
}
