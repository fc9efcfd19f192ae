package state

import (
	"slices"

	"sync-agent/state/entry"
)

// IsRenumbered is for a file system whose inode numbers do not last. It reports whether the record, which may be nil, covers
// the file but for its number. It does not, if that shows that another recorded file with the same stat has taken the name.
func (r *Reader) IsRenumbered(record *entry.Record, file *entry.Entry) (bool, error) {
	if record == nil || record.Inode == file.Inode {
		return false, nil
	}
	asRecorded := *file
	asRecorded.Inode = record.Inode
	if !record.Covers(&asRecorded) {
		return false, nil
	}
	others, err := r.ByInode(file.Inode, 16)
	movedHere := slices.ContainsFunc(others, func(other entry.Record) bool { return other.SameVersion(file) })
	return !movedHere, err
}
