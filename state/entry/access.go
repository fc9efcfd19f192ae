package entry

import "maps"

const (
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
	sameUsers := a.UID == former.UID && a.GID == former.GID && a.Xattrs.ACLs() == former.Xattrs.ACLs()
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

	if folder.Mode&groupBits&searchBits != 0 && !hasACLs {
		closed.GID = folder.GID
		closed.Mode |= anyones << 3
		if a.GID == folder.GID {
			closed.Mode |= a.Mode & groupBits
		}
	}
	if a.UID != folder.UID {
		closed.UID = 0 // its owner may have been kept out, and could change the mode
	}
	return closed
}

func (x Xattrs) withoutACLs() Xattrs {
	values := x.Unpack()
	maps.DeleteFunc(values, func(name, _ string) bool { return IsACL(name) })
	return PackXattrs(values)
}
