package localfs

import (
	"os"

	"sync-agent/state/entry"
)

// noID leaves an owner or a group as it is.
const noID = 1<<32 - 1

const ownerWrite = 0o200

// applyAttrs never gives more access than attrs do. What cannot be set, for lack of
// rights or of support, narrows the mode instead.
func applyAttrs(file *os.File, attrs entry.Attrs) (xattrsLost bool, err error) {
	ownerSet, groupSet, err := setOwner(file, attrs.UID, attrs.GID)
	if err != nil {
		return false, err
	}
	unset, err := setXattrs(file, attrs.Xattrs)
	if err != nil {
		return false, err
	}
	mode := attrs.ModeGiven(entry.Applied{Owner: ownerSet, Group: groupSet, ACLs: unset.ACLs() == ""})
	if err := setMode(file, mode); err != nil && !unsupported(err) {
		return false, err
	}
	return unset != "", nil
}
