// Package guard keeps a job from acting on what only looks like a change.
//
// An unmounted disk looks like an empty folder, at either end. The file systems that a
// job has used are therefore on record, and no marker file is needed (source.go,
// destination.go). Deletions wait while there are too many of them, or while a part
// of the source cannot be seen (deletions.go). So do replacements of old files' bytes,
// unless the destination keeps what they replace (overwrites.go).
package guard

import "sync-agent/state/entry"

// isThere is the one answer to "is this the volume that the job knows?". Another
// may take its place only if that is accepted, or if no file depends on it.
func isThere(known, found entry.Volume, accept bool, hasFiles func() (bool, error)) (bool, error) {
	if found == known || accept {
		return true, nil
	}
	atStake, err := hasFiles()
	return !atStake, err
}

// IsUnmounted reports whether a folder that was a mount point is an ordinary one now.
func IsUnmounted(known, found entry.Volume) bool { return known.Mounted && !found.Mounted }
