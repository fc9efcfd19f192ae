package entry

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"
)

// Fate is what a catalog says of a key. The values are stored.
type Fate uint8

const (
	// Live: its path is in the tree.
	Live Fate = iota
	// Departed: its path has left the tree, and its object is kept.
	Departed
	// Dropped: the job claims nothing at the key any more.
	Dropped
)

// Change is one entry of a catalog. A folder has a Key even if it has no object.
// Only a file with several names has its Inode and ChangeTime, and a dropped key has nothing else.
type Change struct {
	Record
	Fate Fate
	At   time.Time
}

// PackedChange is a Change in its stored form, which docs/catalog.md describes.
type PackedChange []byte

// MaxChangeBytes bounds a packed change. Only extended attributes can come near it.
const MaxChangeBytes = 32 << 20

// The flags say which fields are left out or shortened.
const (
	pathIsKey = 1 << iota
	etagIsMD5
	checksumIsETag
)

// Pack appends the change, with its length before it.
func (c *Change) Pack(to []byte) []byte {
	var room [256]byte
	packed := c.packFields(room[:0])
	if len(packed) > MaxChangeBytes {
		withoutXattrs := *c
		withoutXattrs.Xattrs = ""
		withoutXattrs.Mode &^= 0o077 // an ACL may have denied what the mode allows
		return withoutXattrs.Pack(to)
	}
	return appendText(to, packed)
}

func (c *Change) packFields(p []byte) []byte {
	p = appendText(p, c.Key)
	p = append(p, byte(c.Fate))
	p = binary.AppendVarint(p, c.At.UnixNano())
	if c.Fate == Dropped {
		return p
	}
	var flags byte
	if c.Path == pathOfKey(c.Key, c.Kind) {
		flags |= pathIsKey
	}
	etag := []byte(c.DestETag)
	if sum, isMD5 := ParseMD5(c.DestETag); isMD5 {
		flags |= etagIsMD5
		etag = sum
	}
	if flags&etagIsMD5 != 0 && c.Checksum.Algorithm == MD5 && slices.Equal(c.Checksum.Sum, etag) {
		flags |= checksumIsETag
	}
	p = append(p, flags, byte(c.Kind))
	if flags&pathIsKey == 0 {
		p = appendText(p, c.Path)
	}
	p = c.packFile(p)
	p = appendText(p, etag)
	if flags&checksumIsETag == 0 {
		p = append(p, byte(c.Checksum.Algorithm))
		p = appendText(p, c.Checksum.Sum)
	}
	return c.packObject(p)
}

func (c *Change) packFile(p []byte) []byte {
	p = binary.AppendVarint(p, c.Size)
	p = appendTime(p, c.ModTime)
	for _, number := range [...]uint32{c.Mode, c.UID, c.GID, c.Links} {
		p = binary.AppendUvarint(p, uint64(number))
	}
	if c.Links > 0 {
		p = binary.AppendUvarint(p, c.Inode)
		p = appendTime(p, c.ChangeTime)
	}
	p = appendText(p, c.StoredXattrs())
	return appendText(p, c.Target)
}

func (c *Change) packObject(p []byte) []byte {
	p = appendText(p, c.VersionID)
	p = appendText(p, c.Owner)
	p = binary.AppendVarint(p, c.PartSize)
	p = binary.AppendUvarint(p, uint64(len(c.Parts)*len(Digest{})))
	for _, digest := range c.Parts {
		p = append(p, digest[:]...)
	}
	p = binary.AppendVarint(p, c.Uploaded.Unix())
	if c.Fate == Departed {
		p = binary.AppendVarint(p, c.Gone.UnixNano())
	}
	return p
}

// ParseMD5 takes only 32 hex digits in lower case, which can be written again exactly.
func ParseMD5(text string) (sum []byte, ok bool) {
	if len(text) != 32 || strings.ContainsAny(text, "ABCDEF") {
		return nil, false
	}
	sum, err := hex.DecodeString(text)
	return sum, err == nil
}

func pathOfKey(key Key, kind Kind) Path {
	if kind == Link {
		return Path(strings.TrimSuffix(string(key), LinkSuffix))
	}
	return Path(key)
}

func appendText[Text ~string | ~[]byte](p []byte, text Text) []byte {
	return append(binary.AppendUvarint(p, uint64(len(text))), text...)
}

func appendTime(p []byte, t Time) []byte {
	return binary.AppendUvarint(binary.AppendVarint(p, t.Sec), uint64(t.Nsec))
}

var ErrBadChange = errors.New("an entry cannot be read")

// SplitChanges cuts up what calls of Pack have appended. Each piece has a key and a fate.
func SplitChanges(packed []byte) ([]PackedChange, error) {
	var changes []PackedChange
	for all := (unpacker{rest: packed}); len(all.rest) > 0; {
		change := all.bytes()
		fields := unpacker{rest: change}
		fields.bytes()
		fate := Fate(fields.byte())
		if all.failed || fields.failed || fate > Dropped {
			return nil, ErrBadChange
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// AppendTo is Pack for a change that is packed already.
func (p PackedChange) AppendTo(to []byte) []byte { return appendText(to, p) }

func (p PackedChange) Key() []byte {
	fields := unpacker{rest: p}
	return fields.bytes()
}

func (p PackedChange) Fate() Fate {
	fields := unpacker{rest: p}
	fields.bytes()
	return Fate(fields.byte())
}

func (p PackedChange) At() time.Time {
	fields := unpacker{rest: p}
	fields.bytes()
	fields.byte()
	return time.Unix(0, fields.signed())
}

func (p PackedChange) Unpack() (Change, error) {
	u := unpacker{rest: p}
	var c Change
	c.Key = Key(u.bytes())
	c.Fate = Fate(u.byte())
	c.At = time.Unix(0, u.signed())
	if c.Fate != Dropped {
		c.unpackFields(&u)
	}
	if u.failed || len(u.rest) > 0 || !c.isPlausible() {
		return Change{}, ErrBadChange
	}
	return c, nil
}

func (c *Change) unpackFields(u *unpacker) {
	flags := u.byte()
	c.Kind = Kind(u.byte())
	c.Path = pathOfKey(c.Key, c.Kind)
	if flags&pathIsKey == 0 {
		c.Path = Path(u.bytes())
	}
	c.unpackFile(u)
	etag := u.bytes()
	if flags&etagIsMD5 != 0 {
		c.DestETag = hex.EncodeToString(etag)
	} else {
		c.DestETag = string(etag)
	}
	if flags&checksumIsETag != 0 {
		c.Checksum = Checksum{Algorithm: MD5, Sum: slices.Clone(etag)}
	} else {
		c.Checksum.Algorithm = Algorithm(u.byte())
		c.Checksum.Sum = append([]byte(nil), u.bytes()...)
	}
	c.unpackObject(u)
}

func (c *Change) unpackFile(u *unpacker) {
	c.Size = u.signed()
	c.ModTime = u.time()
	for _, number := range [...]*uint32{&c.Mode, &c.UID, &c.GID, &c.Links} {
		*number = uint32(u.unsigned())
	}
	if c.Links > 0 {
		c.Inode = u.unsigned()
		c.ChangeTime = u.time()
	}
	c.Owners, c.Xattrs = SplitStoredXattrs(string(u.bytes()))
	c.Target = string(u.bytes())
}

func (c *Change) unpackObject(u *unpacker) {
	c.VersionID = string(u.bytes())
	c.Owner = JobID(u.bytes())
	c.PartSize = u.signed()
	c.Parts = SplitDigests(u.bytes())
	c.Uploaded = time.Unix(u.signed(), 0)
	if c.Fate == Departed {
		c.Gone = time.Unix(0, u.signed())
	}
}

// isPlausible refuses what no tree has, and what would make a reader loop or panic.
func (c *Change) isPlausible() bool {
	if c.Fate == Dropped {
		return true
	}
	isFolder := c.Kind == Dir || c.Kind == ImpliedDir
	sameShape := isFolder == Path(c.Key).IsDir() && strings.Count(string(c.Path), "/") == strings.Count(string(c.Key), "/")
	return c.Kind <= ImpliedDir && c.Checksum.Algorithm <= CRC64ECMA && c.Size >= 0 && c.PartSize >= 0 &&
		(sameShape && isFolder == c.Path.IsDir() || Key(c.Path).Reserved())
}

// unpacker gives zeros after the first field that is cut short.
type unpacker struct {
	rest   []byte
	failed bool
}

func (u *unpacker) take(width int) []byte {
	if width < 0 || width > len(u.rest) {
		u.failed = true
		u.rest = nil
		return nil
	}
	taken := u.rest[:width:width]
	u.rest = u.rest[width:]
	return taken
}

func (u *unpacker) byte() byte {
	if taken := u.take(1); taken != nil {
		return taken[0]
	}
	return 0
}

func (u *unpacker) unsigned() uint64 {
	number, width := binary.Uvarint(u.rest)
	u.skipNumber(width)
	return number
}

func (u *unpacker) signed() int64 {
	number, width := binary.Varint(u.rest)
	u.skipNumber(width)
	return number
}

func (u *unpacker) skipNumber(width int) {
	u.failed = u.failed || width == 0
	u.take(width)
}

func (u *unpacker) bytes() []byte { return u.take(int(min(u.unsigned(), MaxChangeBytes+1))) }

func (u *unpacker) time() Time {
	sec := u.signed()
	return Time{Sec: sec, Nsec: int32(u.unsigned() % 1e9)}
}
