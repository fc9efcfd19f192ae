package verify

import (
	"sync-agent/state/entry"
	"sync-agent/syncer/identity"
)

// Result is what became of a path or a key.
type Result string

const (
	Same       Result = "same"
	Missing    Result = "missing"
	Different  Result = "different"
	Unverified Result = "unverified"
	Extra      Result = "extra"
	Excluded   Result = "excluded"
	TooYoung   Result = "too_young"
	// Changed is for a path that the source's last listing does not show as its first did,
	// or whose object has changed since it was proven. It may have another finding too.
	Changed Result = "changed"
	// BadCatalog is for the folder of a catalog that is missing or cannot be read.
	BadCatalog Result = "bad_catalog"
)

type Finding struct {
	Result   Result
	Path     entry.Path // for Extra, the key
	Key      entry.Key
	Size     int64
	Proof    identity.Proof // for Same
	Restore  Restore        // for Extra, if there is a catalog
	Err      error          // why it is not Same, where the Result does not say it all
	Change   Change         // for Changed
	Evidence Evidence
}

// Counts sums up a comparison. Directories are counted only where something is wrong.
type Counts struct {
	Found      int64 `json:"found"` // the sum of the next six
	Same       int64 `json:"same"`
	Missing    int64 `json:"missing"`
	Different  int64 `json:"different"`
	Unverified int64 `json:"unverified"`
	Excluded   int64 `json:"excluded"`
	TooYoung   int64 `json:"too_young"`
	Extra      int64 `json:"extra"`
	Bytes      int64 `json:"bytes"` // of Same
	Changed    int64 `json:"changed"`
	// ChangedAtDestination are those of Changed that are no change to the source.
	ChangedAtDestination int64 `json:"changed_at_destination,omitempty"`
	// Resumed are those of Same whose bytes an earlier run has compared, wholly or in part.
	Resumed int64 `json:"resumed,omitempty"`

	// ExtraRestored are those of Extra that a restore brings back. It is zero without a catalog.
	ExtraRestored int64 `json:"extra_restored,omitempty"`
	// CatalogFaults are the bad catalogs, and the extra objects whose deletion the job's catalog lacks.
	CatalogFaults int64 `json:"catalog_faults,omitempty"`

	Proofs map[identity.Proof]int64 `json:"proofs"` // of Same
}

// Faults is how many findings stand between the destination and a true restore.
func (c *Counts) Faults() int64 {
	return c.Missing + c.Different + c.Unverified + c.TooYoung + c.CatalogFaults + c.Changed
}

// Proven is how many files were found to be the same. Same may also count folders that were repaired.
func (c *Counts) Proven() (files int64) {
	for _, count := range c.Proofs {
		files += count
	}
	return files
}

func (c *Counts) count(f *Finding) {
	switch f.Result {
	case Same:
		c.Same++
		c.Bytes += f.Size
		if f.Proof != "" { // a repaired folder has no bytes to prove
			c.Proofs[f.Proof]++
		}
		if f.Evidence.Resumed {
			c.Resumed++
		}
	case Missing:
		c.Missing++
	case Different:
		c.Different++
	case Unverified:
		c.Unverified++
	case Excluded:
		c.Excluded++
	case TooYoung:
		c.TooYoung++
	case Extra:
		c.Extra++
		if f.Restore == BringsBack {
			c.ExtraRestored++
		}
		if f.BlamesCatalog() {
			c.CatalogFaults++
		}
		return
	case Changed:
		c.Changed++
		if f.Change == AtDestination {
			c.ChangedAtDestination++
		}
		return
	case BadCatalog:
		c.CatalogFaults++
		return
	}
	c.Found++
}

// Revise puts a second look at the missing and different paths, and at the catalog's faults,
// in place of the first. Any path that it did not come across are unverified.
func (c *Counts) Revise(second *Counts) {
	c.Unverified += second.Unverified + c.Missing + c.Different - second.Found
	c.CatalogFaults = second.CatalogFaults
	c.ExtraRestored -= second.Extra - second.ExtraRestored
	c.Missing = second.Missing
	c.Different = second.Different
	c.Same += second.Same
	c.Bytes += second.Bytes
	c.Excluded += second.Excluded
	c.TooYoung += second.TooYoung
	c.Changed += second.Changed
	c.ChangedAtDestination += second.ChangedAtDestination
	for proof, count := range second.Proofs {
		c.Proofs[proof] += count
	}
}

// Add takes in the counts of another span.
func (c *Counts) Add(other *Counts) {
	c.Found += other.Found
	c.Same += other.Same
	c.Missing += other.Missing
	c.Different += other.Different
	c.Unverified += other.Unverified
	c.Excluded += other.Excluded
	c.TooYoung += other.TooYoung
	c.Extra += other.Extra
	c.ExtraRestored += other.ExtraRestored
	c.CatalogFaults += other.CatalogFaults
	c.Bytes += other.Bytes
	c.Changed += other.Changed
	c.ChangedAtDestination += other.ChangedAtDestination
	c.Resumed += other.Resumed
	if c.Proofs == nil {
		c.Proofs = map[identity.Proof]int64{}
	}
	for proof, count := range other.Proofs {
		c.Proofs[proof] += count
	}
}
