package verify

import "sync-agent/state/entry"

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
)

// Proof is what a file was found the same by.
type Proof string

const (
	// ByBytes: both sides were read and compared.
	ByBytes Proof = "bytes"
	// ByETag: the source's bytes, or its own ETag, give the MD5 in the object's ETag.
	ByETag Proof = "etag"
	// ByRecord: the object has the ETag that acknowledged a checked transfer, and the
	// source still has that transfer's digest or, if it is remote, its version.
	ByRecord Proof = "record"
	// ByChecksum: the source's bytes have the CRC64 that the server computed.
	ByChecksum Proof = "checksum"
)

type Finding struct {
	Result Result
	Path   entry.Path // for Extra, the key
	Key    entry.Key
	Size   int64
	Proof  Proof // for Same
	Err    error // why it is not Same, where the Result does not say it all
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

	Proofs map[Proof]int64 `json:"proofs"` // of Same
}

// Faults is how many of the source's paths are not known to be at the destination.
func (c *Counts) Faults() int64 { return c.Missing + c.Different + c.Unverified + c.TooYoung }

func (c *Counts) count(f *Finding) {
	switch f.Result {
	case Same:
		c.Same++
		c.Bytes += f.Size
		if f.Proof != "" { // a repaired folder has no bytes to prove
			c.Proofs[f.Proof]++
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
		return
	}
	c.Found++
}

// Revise puts a second look at the missing and different paths in place of the
// first. Any that it did not come across are unverified.
func (c *Counts) Revise(second *Counts) {
	c.Unverified += second.Unverified + c.Missing + c.Different - second.Found
	c.Missing, c.Different = second.Missing, second.Different
	c.Same, c.Bytes = c.Same+second.Same, c.Bytes+second.Bytes
	c.Excluded, c.TooYoung = c.Excluded+second.Excluded, c.TooYoung+second.TooYoung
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
	c.Bytes += other.Bytes
	if c.Proofs == nil {
		c.Proofs = map[Proof]int64{}
	}
	for proof, count := range other.Proofs {
		c.Proofs[proof] += count
	}
}
