// Package hdfs reads and writes Hadoop's file system, without a JVM.
//
// A Source lists and reads a tree as a directory's source does (scan.go, source.go). A FileSystem
// lies beneath package dir, which has the logic of folders, drafts and renames (filesystem.go).
//
// The library colinmarc/hdfs connects, authenticates, fails over and writes blocks. What it does
// not offer is asked of the NameNode through its connection (library.go, namenode.go). Blocks are
// read here (datanode.go), because its reader hands over bytes that have failed their checksum.
package hdfs

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"sync-agent/state/entry"
)

const Scheme = "hdfs"

// Location is a folder of a cluster.
type Location struct {
	Cluster *Cluster
	Path    string // absolute and clean
}

func (l Location) String() string { return Scheme + "://" + l.Cluster.Name + l.Path }

// snapshotsName is the unlisted folder that has a folder's snapshots.
const snapshotsName = ".snapshot"

// snapshot is the top of the snapshot in which the location lies, or empty.
func (l Location) snapshot() string {
	above, below, found := strings.Cut(l.Path, "/"+snapshotsName+"/")
	if !found {
		return ""
	}
	name, _, _ := strings.Cut(below, "/")
	return above + "/" + snapshotsName + "/" + name
}

// Live is the folder of which a location in a snapshot shows a past. For any other it is the location itself.
func (l Location) Live() Location {
	if top := l.snapshot(); top != "" {
		l.Path = path.Join(top, "../..", strings.TrimPrefix(l.Path, top))
	}
	return l
}

// IsReadOnly is true of a snapshot, and of the folder of snapshots.
func (l Location) IsReadOnly() bool {
	return slices.Contains(strings.Split(l.Path, "/"), snapshotsName)
}

// Overlaps reports whether one of the two lies in the other.
func (l Location) Overlaps(other Location) bool {
	sharesNameNode := slices.ContainsFunc(l.Cluster.NameNodes, func(address string) bool {
		return slices.Contains(other.Cluster.NameNodes, address)
	})
	ours := strings.TrimSuffix(l.Path, "/") + "/"
	theirs := strings.TrimSuffix(other.Path, "/") + "/"
	return sharesNameNode && (strings.HasPrefix(ours, theirs) || strings.HasPrefix(theirs, ours))
}

// nameOf is the NameNode's name for a path, which must be fit.
func (l Location) nameOf(p entry.Path) string { return path.Join(l.Path, string(p)) }

// Unfit says why HDFS can have nothing at a path, or is empty. The NameNode would take some such paths for others.
func Unfit(p entry.Path) string {
	if p == entry.Root {
		return ""
	}
	if !utf8.ValidString(string(p)) {
		return "it is not UTF-8"
	}
	for name := range strings.SplitSeq(string(p.Bare()), "/") {
		switch {
		case name == "", name == ".", name == "..":
			return "it has an empty name, . or .."
		case name == snapshotsName:
			return "the name " + snapshotsName + " is reserved"
		case strings.Contains(name, ":"):
			return "it has a colon"
		}
	}
	return ""
}
