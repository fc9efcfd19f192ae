package hdfs

import (
	"encoding/binary"
	"time"

	library "github.com/colinmarc/hdfs/v2"
	"github.com/zeebo/xxh3"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// status is what the NameNode says of a file or a folder.
type status = library.FileStatus

// The values of a status's fileType.
const (
	typeFolder = 1
	typeLink   = 3
)

const (
	// permissionBits are those of a mode that HDFS keeps.
	permissionBits = 0o1777
	// An ACL shows in the permission up to Hadoop 2, and in the flags since.
	aclPermissionBit = 1 << 12
	aclFlag          = 1
)

func isFolder(st *status) bool { return st.GetFileType() == typeFolder }

func sizeOf(st *status) int64 { return int64(st.GetLength()) }

func permissionOf(st *status) uint32 { return st.GetPermission().GetPerm() & permissionBits }

func modTimeOf(st *status) entry.Time {
	return entry.TimeOf(time.UnixMilli(int64(st.GetModificationTime())))
}

// entryOf describes the path as a directory's source would. The file ID tells a file from one that has replaced it.
func entryOf(path entry.Path, st *status) entry.Entry {
	e := entry.Entry{Path: path, ModTime: modTimeOf(st), Attrs: attrsOf(st)}
	e.ChangeTime = e.ModTime
	if isFolder(st) {
		e.Kind = entry.Dir
		return e
	}
	e.Size = sizeOf(st)
	e.Inode = st.GetFileId()
	e.ChangeTime.Nsec += changeMark(st)
	return e
}

// changeMark stands in for the ctime that HDFS lacks, in the nanoseconds that its times leave free. It moves when a file gains
// or loses an ACL, and with its bytes even if the time is put back: no write leaves the last block its ID and generation stamp.
func changeMark(st *status) int32 {
	blocks := st.GetLocations()
	last := blocks.GetLastBlock().GetB()
	var facts [18]byte
	binary.LittleEndian.PutUint64(facts[0:], last.GetBlockId())
	binary.LittleEndian.PutUint64(facts[8:], last.GetGenerationStamp())
	if blocks.GetUnderConstruction() {
		facts[16] = 1
	}
	if hasACL(st) {
		facts[17] = 1
	}
	return int32(xxh3.Hash(facts[:]) % uint64(time.Millisecond))
}

func hasACL(st *status) bool {
	return st.GetPermission().GetPerm()&aclPermissionBit != 0 || st.GetFlags()&aclFlag != 0
}

// attrsOf takes nil for the parent of the root.
func attrsOf(st *status) entry.Attrs {
	if st == nil {
		return entry.Attrs{}
	}
	attrs := entry.Attrs{
		Mode:   entry.ModeFile | permissionOf(st),
		UID:    store.UnknownID,
		GID:    store.UnknownID,
		Owners: entry.OwnersOf(st.GetOwner(), st.GetGroup()),
	}
	if isFolder(st) {
		attrs.Mode = entry.ModeDir | permissionOf(st)
	}
	// With an ACL the group's bits are its mask, and by themselves would let too many in.
	if hasACL(st) {
		attrs.Xattrs = entry.UnreadACL + "="
	}
	return attrs
}

// unsupported says why the bytes of a file can be neither read nor written, or is nil.
func unsupported(st *status) error {
	switch {
	case st.GetFileType() == typeLink:
		return errLink
	case st.GetFileEncryptionInfo() != nil:
		return errEncrypted
	case st.GetEcPolicy() != nil && !isFolder(st):
		return errErasureCoded
	}
	return nil
}
