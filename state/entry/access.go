package entry

import "maps"

const (
	setUID    = 0o4000
	setGID    = 0o2000
	ownerBits = 0o700
	groupBits = 0o070
	otherBits = 0o007
	// searchBits let a class of users pass through a folder.
	searchBits = 0o111
)

// MayLetMoreThrough reports whether a folder with these attributes may let someone pass whom the former ones kept out.
func (a Attrs) MayLetMoreThrough(former Attrs) bool {
	if former.Mode&searchBits == searchBits && former.Xattrs.ACLs() == "" {
		return false
	}
	sameUsers := a.UID == former.UID && a.GID == former.GID && a.Owners == former.Owners && a.Xattrs.ACLs() == former.Xattrs.ACLs()
	return !sameUsers || a.Mode&^former.Mode&searchBits != 0
}

// Behind returns attributes that by themselves give nobody more than these did inside that folder.
// Where that cannot be said exactly, they give less.
func (a Attrs) Behind(folder Attrs) Attrs {
	if a.Mode&ModeType == ModeLink {
		return a
	}
	closed := a
	closed.Mode = a.Mode & (ModeType | ownerBits)
	hasACLs := a.Xattrs.ACLs() != "" || folder.Xattrs.ACLs() != ""
	if hasACLs {
		closed.Xattrs = a.Xattrs.withoutACLs()
	}
	// What a user had who was not the owner, whether in the file's group or not.
	anyones := a.Mode & (a.Mode >> 3) & otherBits
	if hasACLs {
		anyones = 0
	}

	if folder.Mode&groupBits&searchBits != 0 && !hasACLs && a.Owners == folder.Owners {
		closed.GID = folder.GID
		closed.Mode |= anyones << 3
		if a.GID == folder.GID {
			closed.Mode |= a.Mode & groupBits
		}
	}
	owner, _ := a.Owners.Names()
	foldersOwner, _ := folder.Owners.Names()
	if a.UID != folder.UID || owner != foldersOwner {
		closed.UID = 0 // its owner may have been kept out, and could change the mode
		closed.Owners = ""
	}
	return closed
}

// Applied says which of a file's attributes a file system has taken.
type Applied struct{ Owner, Group, ACLs bool }

// ModeGiven is the mode that lets nobody do more than the attributes would have, had all been applied.
func (a Attrs) ModeGiven(applied Applied) uint32 {
	mode := a.Mode
	if !applied.Owner {
		mode &^= setUID
	}
	if !applied.Group {
		// The file has some other group, which must get no more than everyone else.
		othersAsGroup := (mode & otherBits) << 3
		mode &^= setGID | groupBits&^othersAsGroup
	}
	if !applied.ACLs {
		mode &^= groupBits | otherBits
	}
	return mode
}

// NeedsMarker is for a folder. It reports whether a restore could not infer its attributes:
// the defaults are mode 0755 and the parent's owner and ACL. The root's parent has the zero Attrs.
func (a Attrs) NeedsMarker(parent Attrs) bool {
	inferred := parent
	inferred.Mode = ModeDir | 0o755
	inferred.Xattrs = parent.Xattrs.ACLs()
	return a != inferred
}

func (x Xattrs) withoutACLs() Xattrs {
	values := x.Unpack()
	maps.DeleteFunc(values, func(name, _ string) bool { return IsACL(name) })
	return PackXattrs(values)
}
