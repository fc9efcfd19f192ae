package store

import (
	"mime"
	"slices"
	"strings"

	"sync-agent/state/entry"
)

// A convention is how one tool writes a file's attributes into an object's metadata.
type convention struct {
	// packedIn names the one value that holds all the fields, as name:value/name:value. If it is empty, each field is a value.
	packedIn                string
	mode, uid, gid, modTime string
	// parseMode gives zero unless this tool may have written the text.
	parseMode func(text string, isFolder bool) uint32
	parseTime func(text string) (entry.Time, bool)
	// xattrs is nil if the tool stores none. It reports false if they cannot be read.
	xattrs       func(user map[string]string) (map[string]string, bool)
	wholeSeconds bool
}

const (
	metaS3cmd = "s3cmd-attrs"
	metaMc    = "mc-attrs"
)

// conventions is all that is known of tools' metadata. The first whose mode an object has describes it.
// A tool that rewrites an object may keep another's values, and those that do so come first.
var conventions = []convention{
	{ // the agent, whose extended attributes are read for any object
		mode: metaMode, uid: metaUID, gid: metaGID, modTime: metaModTime,
		parseMode: parseOwnMode, parseTime: parseSeconds,
	},
	{ // s3fs
		mode: metaMode, uid: metaUID, gid: metaGID, modTime: metaModTime,
		parseMode: parseDecimalMode, parseTime: parseSeconds, xattrs: s3fsXattrs,
	},
	{ // rclone, which without --metadata writes only the time
		mode: metaMode, uid: metaUID, gid: metaGID, modTime: metaModTime,
		parseMode: parseOctalMode, parseTime: parseSeconds, xattrs: rcloneXattrs,
	},
	{ // s3cmd
		packedIn: metaS3cmd, mode: "mode", uid: "uid", gid: "gid", modTime: "mtime",
		parseMode: parseDecimalMode, parseTime: parseSeconds, wholeSeconds: true,
	},
	{ // mc
		packedIn: metaMc, mode: "mode", uid: "uid", gid: "gid", modTime: "mtime",
		parseMode: parseDecimalMode, parseTime: parseMcTime, xattrs: mcXattrs,
	},
	{ // DataSync, and with it Storage Gateway and FSx for Lustre
		mode: "file-permissions", uid: "file-owner", gid: "file-group", modTime: "file-mtime",
		parseMode: parsePermissions, parseTime: parseDataSyncTime,
	},
}

// HadoopFolderSuffix ends the key of the empty object by which Hadoop's s3n and EMR mark a folder.
const HadoopFolderSuffix = "_$folder$"

// folderTypes are the values of Content-Type that mark a folder.
var folderTypes = []string{"application/x-directory", "httpd/unix-directory"}

func (c *convention) field(m Meta, name string) string {
	if c.packedIn == "" {
		return m.User[name]
	}
	for pair := range strings.SplitSeq(m.User[c.packedIn], "/") {
		if found, value, _ := strings.Cut(pair, ":"); found == name {
			return value
		}
	}
	return ""
}

// convention returns nil if no mode can be read.
func (m Meta) convention() (c *convention, mode uint32) {
	for i := range conventions {
		c := &conventions[i]
		if mode := c.parseMode(c.field(m, c.mode), m.hasFolderType()); mode != 0 {
			return c, mode
		}
	}
	return nil, 0
}

// Attrs reads the mode, owner and extended attributes. Mode is zero if there is none.
func (m Meta) Attrs() entry.Attrs {
	c, mode := m.convention()
	attrs := entry.Attrs{Mode: mode}
	attrs.Xattrs, _ = m.xattrs(c, mode)
	if c == nil {
		c = &conventions[0]
	}
	attrs.UID = parseID(c.field(m, c.uid))
	attrs.GID = parseID(c.field(m, c.gid))
	attrs.Owners = entry.OwnersOf(entry.Owners(m.User[metaOwners]).Names()) // in our own spelling, whoever wrote it
	return attrs
}

// XattrsLost reports whether the source had extended attributes, perhaps an ACL,
// that the object does not carry.
func (m Meta) XattrsLost() bool {
	_, ok := m.xattrs(m.convention())
	return !ok
}

// xattrs takes what convention returns.
func (m Meta) xattrs(c *convention, mode uint32) (xattrs entry.Xattrs, ok bool) {
	xattrs, ok = decodeXattrs(m.User[metaXattrs])
	switch {
	case m.Xattrs != "":
		return m.Xattrs, ok
	case m.User[metaXattrs] != "", c == nil, c.xattrs == nil, mode&entry.ModeType == entry.ModeLink:
		return xattrs, ok
	}
	values, ok := c.xattrs(m.User)
	return entry.PackXattrs(asOnDisk(values, mode)), ok
}

// ModTime prefers the time that was written with the mode. Another may be that of a later copy of the object.
func (m Meta) ModTime() (entry.Time, bool) {
	if c, _ := m.convention(); c != nil {
		if stated, ok := c.parseTime(c.field(m, c.modTime)); ok {
			return stated, true
		}
	}
	for i := range conventions {
		c := &conventions[i]
		if stated, ok := c.parseTime(c.field(m, c.modTime)); ok {
			return stated, true
		}
	}
	return entry.Time{}, false
}

// SameAttrs reports whether both describe the same times, modes and owners, as finely as both tools keep times.
func (m Meta) SameAttrs(other Meta) bool {
	ours, _ := m.ModTime()
	theirs, _ := other.ModTime()
	if m.hasWholeSeconds() || other.hasWholeSeconds() {
		ours.Nsec = 0
		theirs.Nsec = 0
	}
	return ours == theirs && m.Attrs() == other.Attrs()
}

func (m Meta) hasWholeSeconds() bool {
	c, _ := m.convention()
	return c != nil && c.wholeSeconds
}

// IsForeign reports whether another tool has stated a mode or a time here.
func (m Meta) IsForeign() bool {
	if c, _ := m.convention(); c != nil {
		return c != &conventions[0]
	}
	_, dated := m.ModTime()
	return dated && m.User[MetaWriter] == ""
}

func (m Meta) hasFolderType() bool {
	contentType := m.Headers["Content-Type"]
	if !strings.Contains(contentType, "directory") {
		return false // which spares parsing it
	}
	mediaType, _, _ := mime.ParseMediaType(contentType) // one that is malformed is no folder's
	return slices.Contains(folderTypes, mediaType)
}

// SaysFolder reports whether an empty object stands for a folder, whatever its key. s3fs of old put no slash at the end.
func (m Meta) SaysFolder() bool {
	_, mode := m.convention()
	return mode&entry.ModeType == entry.ModeDir || mode == 0 && m.hasFolderType()
}

// MayBeLink is for an object whose key has the link suffix. rclone may store a link without a mode.
func (m Meta) MayBeLink() bool {
	_, mode := m.convention()
	return mode == 0 || mode&entry.ModeType == entry.ModeLink
}

// OfFolder is a marker's metadata as that of a folder. Some tools state the permissions without a type.
func (m Meta) OfFolder() Meta {
	attrs := m.Attrs()
	if attrs.Mode == 0 || attrs.Mode&entry.ModeType == entry.ModeDir {
		return m
	}
	attrs.Mode = entry.ModeDir | attrs.Mode&entry.ModePerm
	folder := Meta{Headers: m.Headers, User: map[string]string{}}
	folder.Describe(&entry.Entry{Attrs: attrs})
	if stated, ok := m.ModTime(); ok {
		folder.SetModTime(stated)
	}
	if m.XattrsLost() {
		folder.LoseXattrs()
	}
	return folder
}
