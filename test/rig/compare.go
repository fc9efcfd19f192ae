package rig

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig/s3server"
)

// names lists the folder prefix by relative name, without the ReservedFolder.
func (b *Bucket) names(prefix string) []string {
	b.t.Helper()
	var names []string
	for _, key := range b.Keys(folder(prefix)) {
		if name := strings.TrimPrefix(key, folder(prefix)); !IsReserved(name) {
			names = append(names, name)
		}
	}
	return names
}

func isMarker(name string) bool { return name == "" || strings.HasSuffix(name, "/") }

// Files downloads what is in the folder prefix, by relative name. Directory markers and the ReservedFolder are left out.
func (b *Bucket) Files(prefix string) Files {
	b.t.Helper()
	files := Files{}
	for _, name := range slices.DeleteFunc(b.names(prefix), isMarker) {
		// A running agent may have deleted it since the listing.
		if body, found := b.Lookup(folder(prefix) + name); found {
			files[name] = body
		}
	}
	return files
}

// Markers returns the directory markers in the folder prefix, as "DIR/". The folder's own is "".
func (b *Bucket) Markers(prefix string) []string {
	b.t.Helper()
	return slices.DeleteFunc(b.names(prefix), func(name string) bool { return !isMarker(name) })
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

// WantFiles fails the test unless the tree has these files and links, and no others.
func (tr *Tree) WantFiles(want Files) {
	tr.t.Helper()
	if diff := want.Diff(tr.Files()); diff != "" {
		tr.t.Fatalf("in %s:\n%s", tr.Root, diff)
	}
}

// RsyncChanges returns what rsync would change to make one directory equal another. It compares contents,
// the times of files, modes, owners, links, ACLs and extended attributes.
func RsyncChanges(t testing.TB, original, restored string) string {
	t.Helper()
	return Exec(t, "rsync", "-ancOJiAX", "--delete", "--exclude", ReservedFolder+"/", original+"/", restored+"/")
}

// WantIdentical fails the test unless rsync finds no difference, hard links and all times included.
// It looks both ways, since rsync lets files be linked that are separate in its source.
func WantIdentical(t testing.TB, original, copied string) {
	t.Helper()
	for _, ends := range [][2]string{{original, copied}, {copied, original}} {
		if changes := Exec(t, "rsync", "-ancHAXi", "--delete", "--exclude", ReservedFolder+"/", ends[0]+"/", ends[1]+"/"); changes != "" {
			t.Fatalf("from %s to %s, rsync would change:\n%s", ends[0], ends[1], changes)
		}
	}
}

var folderAttributeChange = regexp.MustCompile(`(?m)^\.d.*\n`)

// WantRestored fails the test if there are RsyncChanges, other than those that the real server makes unavoidable.
func WantRestored(t testing.TB, original, restored string) {
	t.Helper()
	changes := RsyncChanges(t, original, restored)
	if ServerKind() == s3server.SeaweedFS { // it keeps no metadata for folders
		changes = folderAttributeChange.ReplaceAllString(changes, "")
	}
	if changes != "" {
		t.Fatalf("rsync would change:\n%s", changes)
	}
}

func folder(prefix string) string {
	if prefix == "" {
		return ""
	}
	return strings.TrimSuffix(prefix, "/") + "/"
}
