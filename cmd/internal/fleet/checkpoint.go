package fleet

import (
	"encoding/json"

	"sync-agent/cmd/internal/job"
	"sync-agent/state"
	"sync-agent/state/entry"
)

// checkpointBytes bounds a heartbeat. Temporal keeps those of all workers in the run's one
// record, and ends a run whose record outgrows a few megabytes.
const checkpointBytes = 64 << 10

// restoreUploads saves another worker's open uploads in the state. It keeps one that the state has already, with its parts.
func restoreUploads(db *state.DB, uploads []entry.Upload) error {
	for i := range uploads {
		own, err := db.Upload(uploads[i].Entry.Path)
		if err != nil {
			return err
		}
		if own != nil && !own.Began.Before(uploads[i].Began) {
			continue
		}
		if err := db.SaveUpload(&uploads[i]); err != nil {
			return err
		}
	}
	return nil
}

// setJob sets where checkpoints come from. With nil, they stay as the last job left them.
func (s *shard) setJob(opened *job.Job) {
	s.checkpoint()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.job = opened
}

func (s *shard) checkpoint() checkpoint {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.job == nil {
		return s.latest
	}
	if live := s.job.Engine.Live(); live != nil && s.task.Round == firstPass { // the run has counted the files of later rounds
		s.latest.Counts = live.Counts
		s.latest.Counts.Bytes += s.task.Resume.Counts.Bytes
	}
	if uploads, err := openUploads(s.job.State.Reader); err == nil { // the engine reports a state that fails
		s.latest.Uploads = uploads
	}
	return s.latest
}

// openUploads returns as many as fit in a heartbeat.
func openUploads(index *state.Reader) ([]entry.Upload, error) {
	paths, err := index.UploadPaths()
	if err != nil {
		return nil, err
	}
	var uploads []entry.Upload
	size := 0
	for _, path := range paths {
		upload, err := index.Upload(path)
		if err != nil {
			return nil, err
		}
		if upload == nil {
			continue
		}
		upload.Parts = nil
		text, _ := json.Marshal(upload) // plain values always marshal
		size += len(text)
		if size > checkpointBytes {
			break
		}
		uploads = append(uploads, *upload)
	}
	return uploads, nil
}
