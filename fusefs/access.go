package fusefs

import (
	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

const (
	posixACL        = entry.PosixACL
	posixDefaultACL = "system.posix_acl_default"
)

// Access decides which owner and mode a node shows.
type Access struct {
	// UID and GID are the mounting user's, who owns whatever has no known owner.
	UID, GID uint32
	// Shared is set if others can enter the view, so that what it shows is enforced.
	Shared bool
	// ACLs is set if the kernel enforces POSIX ACLs there.
	ACLs bool
	// HiddenParents is set if a path may have led through directories that the view
	// does not have, as a followed link does. Their modes are not known.
	HiddenParents bool
}

// Of returns the original attributes, or narrower ones if those would let in
// someone whom the source may have kept out.
func (a Access) Of(node *Node) entry.Attrs {
	attrs := node.Attrs
	known := attrs.Mode != 0 && attrs.UID != store.UnknownID && attrs.GID != store.UnknownID
	switch {
	case !known, a.Shared && (a.HiddenParents || node.HiddenParents):
		attrs = entry.Attrs{Mode: 0o600, UID: a.UID, GID: a.GID}
		if node.Path.IsDir() {
			attrs.Mode = 0o700
		} else if node.Kind == entry.Link {
			attrs.Mode = 0o777 // as any link has, and to no effect
		}
	case a.Shared && attrs.Xattrs != "" && !a.canEnforce(attrs.Xattrs.ACLs().Unpack()):
		attrs.Mode &^= 0o077
		attrs.Xattrs = ""
	}
	attrs.Mode = node.Type() | attrs.Mode&entry.ModePerm
	return attrs
}

func (a Access) canEnforce(acls map[string]string) bool {
	delete(acls, posixDefaultACL) // it only shapes new files
	if a.ACLs {
		delete(acls, posixACL)
	}
	return len(acls) == 0
}

// ACL returns one of a node's POSIX ACLs, or nothing if it has none that is enforced.
func (a Access) ACL(node *Node, name string) string { return a.Of(node).Xattrs.Unpack()[name] }
