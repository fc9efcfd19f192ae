package catalog

import (
	"time"

	"sync-agent/state"
)

// Status is how a job's catalog stands, as far as its state tells.
type Status struct {
	// Written is zero until the job has written one.
	Written time.Time `json:"written,omitzero"`
	// Behind says that the state has changes which the bucket's catalog lacks.
	Behind bool `json:"behind"`
	// Archive says that deleted files stay part of the tree.
	Archive bool `json:"archive,omitempty"`
	// MassChange is zero unless there is one that makes a restore ask.
	MassChange state.MassChange `json:"mass_change,omitzero"`
}

// StatusOf returns nil for a job that keeps no catalog. It makes no request.
func StatusOf(index *state.Reader) (*Status, error) {
	if mode, err := index.Mode(); !mode.Catalog {
		return nil, err
	}
	progress, at, err := progressOf(index)
	if err != nil {
		return nil, err
	}
	unannounced, err := index.HasDepartures()
	if err != nil {
		return nil, err
	}
	head, _ := parseName(at.head())
	status := &Status{Written: head.written, Archive: at.Claims.Archive}
	if !status.Archive && time.Since(progress.MassChange.Ended) < state.MassChangeLasts {
		status.MassChange = progress.MassChange
	}
	// A confirmation changes only the state.
	claimsDiffer := !status.Archive && !progress.MassChange.Ended.Equal(at.Claims.MassChange.Ended)
	status.Behind = !progress.Whole || progress.LastRow > 0 || unannounced || claimsDiffer
	return status, nil
}
