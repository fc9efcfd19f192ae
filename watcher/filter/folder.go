package filter

import "sync-agent/state/entry"

// KindOfFolder says whether a folder of a tree needs a marker.
func (f *Filter) KindOfFolder(folder *entry.Entry, parent entry.Attrs, empty bool) entry.Kind {
	// With includes, most folders are empty only because nothing in them was chosen.
	keptThoughEmpty := empty && folder.Path != entry.Root && !f.Selective()
	if keptThoughEmpty || folder.NeedsMarker(parent) {
		return entry.Dir
	}
	return entry.ImpliedDir
}
