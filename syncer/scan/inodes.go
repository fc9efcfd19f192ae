package scan

import (
	"slices"

	"sync-agent/state/entry"
)

// isRenumbered reports whether the item is the recorded file under a new inode number, where numbers do not last.
// It is not, if the number shows that another recorded file with the same stat has taken the name.
func (d *diff) isRenumbered(batch *entry.Batch, place int, record *entry.Record) (bool, error) {
	listed := &batch.Items[place].Entry
	if !batch.InodesMayChange || record == nil || record.Inode == listed.Inode {
		return false, nil
	}
	asRecorded := *listed
	asRecorded.Inode = record.Inode
	if !record.Covers(&asRecorded) {
		return false, nil
	}
	others, err := d.scanner.State.ByInode(listed.Inode, 16)
	movedHere := slices.ContainsFunc(others, func(other entry.Record) bool { return other.SameVersion(listed) })
	return !movedHere, err
}
