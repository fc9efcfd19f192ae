package rig

import "strings"

// Files downloads what is in the folder prefix, by relative name. Directory markers are left out.
func (b *Bucket) Files(prefix string) Files {
	b.t.Helper()
	files := Files{}
	for _, key := range b.Keys(folder(prefix)) {
		if strings.HasSuffix(key, "/") {
			continue
		}
		// A running agent may have deleted it since the listing.
		if body, found := b.Lookup(key); found {
			files[strings.TrimPrefix(key, folder(prefix))] = body
		}
	}
	return files
}

// Markers returns the directory markers in the folder prefix, as "DIR/". The folder's own is "".
func (b *Bucket) Markers(prefix string) []string {
	b.t.Helper()
	var markers []string
	for _, key := range b.Keys(folder(prefix)) {
		if strings.HasSuffix(key, "/") {
			markers = append(markers, strings.TrimPrefix(key, folder(prefix)))
		}
	}
	return markers
}

// WantFiles fails the test unless the folder prefix holds these files and links, and no others.
func (b *Bucket) WantFiles(prefix string, want Files) {
	b.t.Helper()
	if diff := want.Diff(b.Files(prefix)); diff != "" {
		b.t.Fatalf("in %s:\n%s", b.URL(prefix), diff)
	}
}

// WantTree fails the test unless the folder prefix equals the tree, byte for byte.
func (b *Bucket) WantTree(prefix string, tree *Tree) {
	b.t.Helper()
	b.WantFiles(prefix, tree.Files())
}

// AwaitFiles waits until WantFiles would pass.
func (b *Bucket) AwaitFiles(prefix string, want Files) {
	b.t.Helper()
	if !poll(func() bool { return want.Diff(b.Files(prefix)) == "" }) {
		b.WantFiles(prefix, want)
	}
}

// AwaitTree waits until the folder prefix equals the tree as it is now.
func (b *Bucket) AwaitTree(prefix string, tree *Tree) {
	b.t.Helper()
	b.AwaitFiles(prefix, tree.Files())
}

func folder(prefix string) string {
	if prefix == "" {
		return ""
	}
	return strings.TrimSuffix(prefix, "/") + "/"
}
