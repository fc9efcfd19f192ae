package localfs

import (
	"os"

	"sync-agent/state/entry"
)

// noID leaves an owner or a group as it is.
const noID = 1<<32 - 1

const (
	setUID     = 0o4000
	setGID     = 0o2000
	ownerWrite = 0o0200
	groupBits  = 0o0070
	otherBits  = 0o0007
)

// applyAttrs never gives more access than attrs do. What cannot be set, for lack of
// rights or of support, narrows the mode instead.
func applyAttrs(file *os.File, attrs entry.Attrs) (xattrsLost bool, err error) {
	ownerSet, groupSet, err := setOwner(file, attrs.UID, attrs.GID)
	if err != nil {
		return false, err
	}
	mode := attrs.Mode
	if !ownerSet {
		mode &^= setUID
	}
	if !groupSet {
		// The file has some other group, which must get no more than everyone else.
		othersAsGroup := (mode & otherBits) << 3
		mode &^= setGID | groupBits&^othersAsGroup
	}
	unset, err := setXattrs(file, attrs.Xattrs)
	if err != nil {
		return false, err
	}
	if unset.ACLs() != "" {
		mode &^= groupBits | otherBits
	}
	if err := setMode(file, mode); err != nil && !unsupported(err) {
		return false, err
	}
	return unset != "", nil
}
