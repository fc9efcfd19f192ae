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
	MassChange state.MassChange `json:"-"`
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
	mass, err := index.MassChange(!status.Archive)
	if err != nil {
		return nil, err
	}
	if mass.IsRecent() {
		status.MassChange = mass
	}
	// A confirmation changes only the state.
	claimsDiffer := !mass.Ended.Equal(at.Claims.MassChange.Ended) || mass.Counts() != at.Claims.MassChange.Counts() ||
		mass.Departures != at.Claims.MassChange.Departures
	status.Behind = !progress.Whole || progress.LastRow > 0 || unannounced || claimsDiffer
	return status, nil
}

// RecentMassChange is zero unless there is one that nobody has confirmed. Without a catalog, only overwrites make one.
func RecentMassChange(index *state.Reader) (state.MassChange, error) {
	status, err := StatusOf(index)
	if err != nil {
		return state.MassChange{}, err
	}
	if status != nil {
		return status.MassChange, nil
	}
	mass, err := index.MassChange(false)
	if !mass.IsRecent() {
		return state.MassChange{}, err
	}
	return mass, err
}
