package rig

import (
	"strings"
)

const (
	// ReservedFolder is where the agent keeps what is its own at a destination. Comparisons leave it out.
	ReservedFolder = ".sync-agent"
	// TempPrefix begins the name of a temporary file. Comparisons show those, since none may be left behind.
	TempPrefix = ".sync-agent-"

	setAsideFolder = ReservedFolder + "/kept"
)

// IsReserved reports whether a relative name or key is in a ReservedFolder, or is the marker of one.
func IsReserved(name string) bool { return strings.Contains("/"+name, "/"+ReservedFolder+"/") }

// SetAside downloads what the agent has moved out of a live path's way in the folder prefix.
// The names are relative to .sync-agent/kept.
func (b *Bucket) SetAside(prefix string) Files {
	b.t.Helper()
	return b.Files(folder(prefix) + setAsideFolder)
}

// SetAside reads what the agent has moved out of a live path's way. The names are relative to .sync-agent/kept.
func (tr *Tree) SetAside() Files {
	tr.t.Helper()
	if !tr.Has(setAsideFolder) {
		return Files{}
	}
	return TreeAt(tr.t, tr.Path(setAsideFolder)).Files()
}
