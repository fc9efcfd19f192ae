package control

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"sync-agent/state/entry"
)

// Setback is why an agent's last try at a job failed. Such a job has no socket, so this is kept in a file beside its state.
type Setback struct {
	PID   int       `json:"pid"`
	Tried time.Time `json:"tried"`
	Cause string    `json:"cause"`
	Cure  string    `json:"cure,omitempty"`
}

const (
	setbackName = "setback.json"
	// setbackLife spans a few tries. An older file is that of an agent that was killed.
	setbackLife = 5 * time.Minute
)

// PostSetback is for a job of this process whose state is, or would be, in dir.
func PostSetback(dir string, cause error) error {
	text, err := json.Marshal(Setback{PID: os.Getpid(), Tried: time.Now(), Cause: cause.Error(), Cure: entry.CureOf(cause)})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, setbackName)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }() // it is gone once it is renamed
	_, err = draft.Write(text)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), filepath.Join(dir, setbackName))
}

func WithdrawSetback(dir string) {
	_ = os.Remove(filepath.Join(dir, setbackName)) // one that stays runs out
}

// ReadSetback returns nil if there is none, or if another agent has the job. Live is nil if none has.
func ReadSetback(dir string, live *Live) *Setback {
	var setback Setback
	text, err := os.ReadFile(filepath.Join(dir, setbackName))
	if err != nil || json.Unmarshal(text, &setback) != nil {
		return nil
	}
	if time.Since(setback.Tried) > setbackLife || live != nil && live.PID != setback.PID {
		return nil
	}
	return &setback
}
