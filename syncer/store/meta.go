package store

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"sync-agent/state/entry"
)

// Meta is what is stored with an object's bytes.
type Meta struct {
	Headers map[string]string // Content-Type and its kin, by canonical name
	User    map[string]string // by lower-case name, without the x-amz-meta- prefix
	// Xattrs, if set, stand in for those in User. They may be of any size, and no bucket stores them.
	Xattrs entry.Xattrs

	Tags Tags
	// TagCount is what a look at an object says. ReadTags is set if it may have any, and they have not been loaded.
	TagCount int
	ReadTags func(context.Context) (Tags, error)
	Storage  Storage
	// Lost names what the object, or its original, has had and cannot be given.
	Lost []string
}

// The first six are spelled so that rclone, s3fs and COS Migration read them.
const (
	metaModTime   = "mtime"
	metaMode      = "mode"
	metaUID       = "uid"
	metaGID       = "gid"
	metaMD5       = "md5"
	metaMD5Base64 = "md5chksum"
	metaOwners    = "sync-owners"
	metaXattrs    = "sync-xattrs"
	metaRawPath   = "sync-path"
	// MetaWriter names the job that wrote an object, so that it knows its own work.
	MetaWriter = "sync-writer"
	// MetaCopier does so for a copy of an object, whose MetaWriter stays with the MD5 that it vouches for.
	MetaCopier = "sync-copier"
	// MetaHome holds Content.Home, by which a run knows that it would replace an object's own original.
	MetaHome = "sync-home"
	// MetaReturned is the Unix time, in nanoseconds, at which a file was found back that a catalog had called deleted.
	MetaReturned = "sync-returned"
	// MetaUpload holds a multipart upload's token.
	MetaUpload = "sync-upload"

	// xattrsLost stands in for extended attributes that did not fit.
	xattrsLost = "-"
	// metaReserve is room for the sums, the writer and the token, which come later.
	metaReserve = 160
)

// MetaOf is the metadata for a content, within limit bytes if that is not zero.
func MetaOf(c *Content, limit int) Meta {
	if c.Meta != nil {
		meta := *c.Meta
		meta.User = cloneOrMake(c.Meta.User)
		meta.Storage = Storage{Class: meta.Storage.Class, Imported: true, HadKMSKey: meta.Storage.UsesKMS()}
		delete(meta.User, MetaGiven)
		delete(meta.User, MetaUpload)
		delete(meta.User, MetaCopier)
		if _, has := meta.ModTime(); !has && c.ModTime != (entry.Time{}) && meta.Fits(limit) {
			meta.SetModTime(c.ModTime)
		}
		return meta
	}
	meta := Meta{Headers: map[string]string{contentTypeHeader: contentType(&c.Entry)}, User: map[string]string{}}
	meta.Describe(&c.Entry)
	needsNoEncoding := limit == 0 && len(c.Xattrs) > maxXattrBytes
	if c.Xattrs != "" && !needsNoEncoding {
		meta.Xattrs = ""
		meta.User[metaXattrs] = encodeXattrs(c.Xattrs)
		if !meta.Fits(limit) {
			meta.LoseXattrs()
		}
	}
	meta.User[MetaHome] = c.Home
	if c.Home == "" || !meta.Fits(limit) {
		delete(meta.User, MetaHome)
	}
	return meta
}

// Describe gives the metadata a file's attributes, in place of any that it had.
func (m *Meta) Describe(file *entry.Entry) {
	m.setMode(file.Mode)
	m.setOwners(&file.Attrs)
	if !file.Path.IsDir() {
		m.SetModTime(file.ModTime)
	}
	if !utf8.ValidString(string(file.Path)) {
		m.User[metaRawPath] = base64.StdEncoding.EncodeToString([]byte(file.Path))
	}
	delete(m.User, metaXattrs)
	m.Xattrs = file.Xattrs
}

func (m Meta) setMode(mode uint32) { m.User[metaMode] = "0" + strconv.FormatUint(uint64(mode), 8) }

func (m Meta) setOwners(attrs *entry.Attrs) {
	m.setID(metaUID, attrs.UID)
	m.setID(metaGID, attrs.GID)
	delete(m.User, metaOwners)
	if attrs.Owners != "" {
		m.User[metaOwners] = string(attrs.Owners)
	}
}

func (m Meta) setID(name string, id uint32) {
	if id == UnknownID {
		delete(m.User, name)
		return
	}
	m.User[name] = strconv.FormatUint(uint64(id), 10)
}

// Home is the value of MetaHome for a path under a host's folder.
func Home(host, root string, path entry.Path) string {
	abs := strings.TrimSuffix(filepath.ToSlash(root), "/") + "/" + string(path)
	return strconv.FormatUint(xxh3.HashStringSeed(abs, xxh3.HashString(host)), 36)
}

// Fits reports whether limit leaves room for what a transfer still adds.
func (m Meta) Fits(limit int) bool {
	size := metaReserve
	for name, value := range m.User {
		size += len(UserPrefix) + len(name) + len(value)
	}
	return limit == 0 || size <= limit
}

// formatTime gives exactly nine digits, because s3fs reads the fraction as nanoseconds.
func formatTime(t entry.Time) string {
	if t.Sec < 0 && t.Nsec > 0 {
		return fmt.Sprintf("-%d.%09d", -(t.Sec + 1), 1e9-t.Nsec)
	}
	return strconv.FormatInt(t.Sec, 10) + "." + strconv.Itoa(1e9 + int(t.Nsec))[1:]
}

func (m Meta) SetModTime(t entry.Time) { m.User[metaModTime] = formatTime(t) }

// UnknownID stands for an owner or group that the metadata does not give.
const UnknownID = math.MaxUint32

// LoseXattrs notes that the extended attributes could not be kept.
func (m Meta) LoseXattrs() { m.User[metaXattrs] = xattrsLost }

// Implied is what a directory's marker says of a directory below it that has none.
func (m Meta) Implied() Meta {
	above := m.Attrs()
	implied := Meta{User: map[string]string{}}
	implied.Describe(&entry.Entry{Attrs: entry.Attrs{Mode: entry.ModeDir | 0o755, UID: above.UID, GID: above.GID, Owners: above.Owners}})
	if acls := above.Xattrs.ACLs(); acls != "" {
		implied.User[metaXattrs] = encodeXattrs(acls)
	} else if m.XattrsLost() {
		implied.LoseXattrs()
	}
	return implied
}

// UnknownFolder stands for one that may have been private: the top of a bucket,
// which can have no marker, or one whose marker has no mode.
func UnknownFolder() Meta { return Meta{User: map[string]string{metaMode: "040700"}} }

// LastWriter is the job that stored the object by its metadata, or empty.
func (m Meta) LastWriter() entry.JobID {
	return entry.JobID(cmp.Or(m.User[MetaCopier], m.User[MetaWriter]))
}

// Sum tells whether any of the metadata has changed.
func (m Meta) Sum() (sum uint64) {
	if m.Xattrs != "" {
		sum = xxh3.HashString(string(m.Xattrs))
	}
	for name, value := range m.Headers {
		sum += xxh3.HashString(name + ":" + value)
	}
	for name, value := range m.User {
		if name != MetaUpload && name != MetaCopier {
			sum += xxh3.HashString(name + "=" + value)
		}
	}
	return sum
}

// RawPath is the source's path, if its key could not spell it.
func (m Meta) RawPath() (entry.Path, bool) {
	raw, err := base64.StdEncoding.DecodeString(m.User[metaRawPath])
	return entry.Path(raw), err == nil && len(raw) > 0
}

func (m Meta) SetMD5(sum []byte) {
	m.User[metaMD5] = hex.EncodeToString(sum)
	m.User[metaMD5Base64] = base64.StdEncoding.EncodeToString(sum)
}

// MD5 is the sum that the object's writer declared, or nil.
func (m Meta) MD5() []byte {
	if sum, err := hex.DecodeString(m.User[metaMD5]); err == nil && len(sum) == 16 {
		return sum
	}
	if sum, err := base64.StdEncoding.DecodeString(m.User[metaMD5Base64]); err == nil && len(sum) == 16 {
		return sum
	}
	return nil
}

// Returned is when the file was found back after a catalog had called it deleted. It is long ago if it never was.
func (m Meta) Returned() time.Time {
	nanoseconds, _ := strconv.ParseInt(m.User[MetaReturned], 10, 64) // none is as good as zero
	return time.Unix(0, nanoseconds)
}
