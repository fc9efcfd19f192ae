package store

import (
	"encoding/binary"
	"encoding/json"
	"maps"
	"mime"
	"net/url"
	"slices"
	"strings"

	"sync-agent/state/entry"
)

const (
	metaS3fsXattrs = "xattr"
	userNamespace  = "user."
)

// s3fsXattrs reads a URL-encoded JSON object, whose values are in base64.
func s3fsXattrs(user map[string]string) (map[string]string, bool) {
	text, err := url.PathUnescape(user[metaS3fsXattrs])
	if err != nil || text == "" {
		return nil, err == nil
	}
	var decoded map[string][]byte
	if json.Unmarshal([]byte(text), &decoded) != nil {
		return nil, false
	}
	values := map[string]string{}
	for name, value := range decoded {
		values[name] = string(value)
	}
	return values, true
}

// notRcloneXattrs are the names that rclone writes for other purposes, or copies from other tools' objects.
var notRcloneXattrs = []string{
	metaMode, metaUID, metaGID, metaModTime, "atime", "btime", "ctime", "rdev", "content-type",
	metaMD5, metaMD5Base64, metaS3fsXattrs, metaS3cmd, metaMc,
}

// rcloneXattrs reads each other value as an attribute of the user namespace, as rclone does.
func rcloneXattrs(user map[string]string) (map[string]string, bool) {
	values := map[string]string{}
	for name, value := range user {
		isAgents := strings.HasPrefix(name, "sync-") || Meta{User: user}.IsGiven(UserPrefix+name)
		if !slices.Contains(notRcloneXattrs, name) && !isAgents {
			values[userNamespace+name] = HeaderText(value)
		}
	}
	return values, true
}

// mcXattrs reads the values that are named as attributes of the user namespace.
func mcXattrs(user map[string]string) (map[string]string, bool) {
	values := map[string]string{}
	for name, value := range user {
		if strings.HasPrefix(name, userNamespace) {
			values[name] = HeaderText(value)
		}
	}
	return values, true
}

// HeaderText undoes the encoding (RFC 2047) in which a server may return a value that is not ASCII.
func HeaderText(value string) string {
	if text, err := new(mime.WordDecoder).DecodeHeader(value); err == nil {
		return text
	}
	return value
}

// asOnDisk turns another tool's attributes into those that a file of that mode has once it is given them.
func asOnDisk(values map[string]string, mode uint32) map[string]string {
	maps.DeleteFunc(values, func(name, _ string) bool { return entry.IsHostBound(name) })
	if acl, has := values[entry.PosixACL]; has {
		delete(values, entry.PosixACL)
		if acl, saysMore := aclUnder(mode, acl); saysMore {
			values[entry.PosixACL] = acl
		}
	}
	return values
}

// aclUnder does to a POSIX ACL what chmod does, since s3fs keeps the two apart. One without a mask says no more than a mode.
// One that is malformed stays as it is: no file system takes it, and that closes the file.
func aclUnder(mode uint32, acl string) (result string, saysMore bool) {
	const (
		version2             = "\x02\x00\x00\x00"
		entryBytes           = 8
		owner, mask, others  = 0x01, 0x10, 0x20
		entriesOfAPlainMode  = 3
		permissionsInAnEntry = 2
	)
	list, isKnown := strings.CutPrefix(acl, version2)
	if !isKnown || len(list)%entryBytes != 0 {
		return acl, true
	}
	shifts := map[uint16]int{owner: 6, mask: 3, others: 0}
	entries := []byte(list)
	for one := range slices.Chunk(entries, entryBytes) {
		if shift, followsMode := shifts[binary.LittleEndian.Uint16(one)]; followsMode {
			binary.LittleEndian.PutUint16(one[permissionsInAnEntry:], uint16(mode>>shift&0o7))
		}
	}
	return version2 + string(entries), len(entries) != entriesOfAPlainMode*entryBytes
}
