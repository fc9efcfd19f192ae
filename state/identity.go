package state

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"

	"sync-agent/state/entry"
)

// Identity is what a state belongs to. A job's name is not part of it, so that
// renaming a job loses nothing and pointing it elsewhere inherits nothing.
type Identity struct {
	Source      string
	Destination string
	Scope       string // the span of a shard, or empty
}

// Dir is the folder, under the state directory, of the job with this identity.
func (id Identity) Dir(stateDir string) string { return filepath.Join(stateDir, id.hash("")) }

// DefaultID is the job's ID unless jobId sets another.
func (id Identity) DefaultID() entry.JobID {
	if id.Scope != "" {
		return id.FleetID()
	}
	return id.HostID()
}

// HostID is the ID of an agent on this host that runs the whole job.
func (id Identity) HostID() entry.JobID {
	host, _ := os.Hostname() // without one, only machines with equal paths look alike
	return entry.JobID(id.whole().hash(host))
}

// FleetID is the ID that the shards of the job share, whichever machine runs them.
func (id Identity) FleetID() entry.JobID { return entry.JobID(id.whole().hash("")) }

// SiblingID is that of the same job, run by a fleet if this is no shard, and the reverse.
func (id Identity) SiblingID() entry.JobID {
	if id.Scope != "" {
		return id.HostID()
	}
	return id.FleetID()
}

// Reversed is the job that copies the other way.
func (id Identity) Reversed() Identity {
	return Identity{Source: id.Destination, Destination: id.Source}
}

func (id Identity) whole() Identity { return Identity{Source: id.Source, Destination: id.Destination} }

func (id Identity) hash(salt string) string {
	sum := sha256.Sum256([]byte(strings.Join([]string{id.Source, id.Destination, id.Scope, salt}, "\x00")))
	return hex.EncodeToString(sum[:8])
}
