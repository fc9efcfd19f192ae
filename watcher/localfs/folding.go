package localfs

import (
	"crypto/rand"
	"os"

	"sync-agent/state/entry"
)

// TakesForOne finds out, by a temporary file, whether the file system at abs takes two
// spellings of a name for one. If abs does not exist, it looks in the nearest directory
// above. The answer is Unknown where it cannot write.
func (w *Writer) TakesForOne(abs, spelling, other string) entry.Answer {
	dir, err := w.openGuarded(nearestExisting(abs), forLookup, abs)
	if err != nil {
		return entry.Unknown
	}
	defer dir.Close()
	// A name of its own, so that neither another process nor a cached lookup can sway the answer.
	prefix := entry.TempPrefix + rand.Text()[:26] + "-"
	file, err := openForWriting(dir, prefix+spelling, true)
	if err != nil {
		return entry.Unknown
	}
	file.Close() // NFS and FUSE would keep an open file under a hidden name
	_, lookupErr := statAt(dir, prefix+other)
	// If someone else has removed it, the lookup may have failed for that reason.
	if err := removeAt(dir, prefix+spelling, false); err != nil {
		return entry.Unknown
	}
	if lookupErr != nil && !isAbsent(lookupErr) {
		return entry.Unknown
	}
	removeLeftoverProbes(dir, nearestExisting(abs))
	return entry.AnswerOf(lookupErr == nil)
}

// removeLeftoverProbes clears up after a kill. A leftover that stays does no harm, so errors are ignored.
func removeLeftoverProbes(dir *os.File, abs string) {
	listing, err := openPlain(abs, forListing)
	if err != nil {
		return
	}
	defer listing.Close()
	for {
		names, err := listing.Readdirnames(1024)
		for _, name := range names {
			if entry.IsFoldingProbe(name) {
				_ = removeAt(dir, name, false)
			}
		}
		if err != nil {
			return
		}
	}
}
