package state

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"strings"
	"time"

	"sync-agent/state/entry"
)

// The packed forms below are part of the stored format.

var errBadRow = errors.New("a row cannot be read")

// appendVersion packs an entry, less its path: a mask of the fields that are not zero,
// those fields, and the two texts.
func appendVersion(packed []byte, e *entry.Entry) []byte {
	fields := [versionFields]uint64{
		modeField:    uint64(e.Mode),
		uidField:     uint64(e.UID),
		gidField:     uint64(e.GID),
		modSecField:  uint64(e.ModTime.Sec),
		modNsecField: uint64(e.ModTime.Nsec),
		// The two times are often equal, and then these take no room.
		changeSecField:  uint64(e.ChangeTime.Sec ^ e.ModTime.Sec),
		changeNsecField: uint64(e.ChangeTime.Nsec ^ e.ModTime.Nsec),
		kindField:       uint64(e.Kind),
		sizeField:       uint64(e.Size),
		inodeField:      e.Inode,
		etagLengthField: uint64(len(e.ETag)),
		metaSumField:    e.MetaSum,
		linksField:      uint64(e.Links),
	}
	var mask uint64
	for i, field := range fields {
		mask |= min(field, 1) << i
	}
	packed = binary.AppendUvarint(packed, mask)
	for _, field := range fields {
		if field != 0 {
			packed = binary.AppendUvarint(packed, field)
		}
	}
	packed = append(packed, e.ETag...)
	return append(packed, e.StoredXattrs()...)
}

// The numbers of a packed version, in their stored order.
const (
	modeField = iota
	uidField
	gidField
	modSecField
	modNsecField
	changeSecField
	changeNsecField
	kindField
	sizeField
	inodeField
	etagLengthField
	metaSumField
	linksField
	versionFields
)

func unpackVersion(path entry.Path, packed []byte) (entry.Entry, error) {
	var f [versionFields]uint64
	mask, width := binary.Uvarint(packed)
	for i := 0; i < len(f) && width > 0; i++ {
		if mask>>i&1 == 1 {
			packed = packed[width:]
			f[i], width = binary.Uvarint(packed)
		}
	}
	if width <= 0 || f[etagLengthField] > uint64(len(packed)-width) {
		return entry.Entry{}, errBadRow
	}
	texts := packed[width:]
	owners, xattrs := entry.SplitStoredXattrs(string(texts[f[etagLengthField]:]))
	return entry.Entry{
		Path:       path,
		Kind:       entry.Kind(f[kindField]),
		Size:       int64(f[sizeField]),
		ModTime:    entry.Time{Sec: int64(f[modSecField]), Nsec: int32(f[modNsecField])},
		ChangeTime: entry.Time{Sec: int64(f[changeSecField] ^ f[modSecField]), Nsec: int32(f[changeNsecField] ^ f[modNsecField])},
		Inode:      f[inodeField],
		ETag:       string(texts[:f[etagLengthField]]),
		MetaSum:    f[metaSumField],
		Links:      uint32(f[linksField]),
		Attrs: entry.Attrs{
			Mode:   uint32(f[modeField]),
			UID:    uint32(f[uidField]),
			GID:    uint32(f[gidField]),
			Owners: owners,
			Xattrs: xattrs,
		},
	}, nil
}

// packedETag halves the usual ETag, which is 32 hex digits.
type packedETag string

func (p packedETag) column() any {
	if p == "" {
		return nil
	}
	if sum, isMD5 := entry.ParseMD5(string(p)); isMD5 {
		return sum
	}
	return string(p)
}

func (p *packedETag) Scan(column any) error {
	switch value := column.(type) {
	case []byte:
		*p = packedETag(hex.EncodeToString(value))
	case string:
		*p = packedETag(value)
	}
	return nil
}

// packIntent puts the marks on a line of their own, before the key.
func packIntent(intent entry.Intent) []byte {
	return []byte(strings.Join(intent.Marks, " ") + "\n" + string(intent.Key))
}

func unpackIntent(packed []byte) *entry.Intent {
	marks, key, _ := strings.Cut(string(packed), "\n")
	return &entry.Intent{Key: entry.Key(key), Marks: strings.Fields(marks)}
}

func packChecksum(c entry.Checksum) []byte {
	if c.Algorithm == entry.NoChecksum {
		return nil
	}
	return append([]byte{byte(c.Algorithm)}, c.Sum...)
}

func unpackChecksum(packed []byte) entry.Checksum {
	if len(packed) == 0 {
		return entry.Checksum{}
	}
	return entry.Checksum{Algorithm: entry.Algorithm(packed[0]), Sum: packed[1:]}
}

func packDigests(digests []entry.Digest) []byte {
	var packed []byte
	for _, digest := range digests {
		packed = append(packed, digest[:]...)
	}
	return packed
}

func packTime(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}

func unpackTime(nanoseconds int64) time.Time {
	if nanoseconds == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanoseconds)
}

// packedTime reads a column that packTime wrote, or NULL.
type packedTime struct{ into *time.Time }

func (p packedTime) Scan(column any) error {
	if nanoseconds, ok := column.(int64); ok {
		*p.into = unpackTime(nanoseconds)
	}
	return nil
}

var afterAllNames = bytes.Repeat([]byte{0xff}, 4096)

// subtree gives the range of the paths of dir and of all directories below it.
func subtree(dir entry.Path) (from, until []byte) {
	if dir == entry.Root {
		return []byte{}, afterAllNames
	}
	return []byte(dir), append([]byte(dir.Bare()), '/'+1)
}

// dirRange is subtree, or without deep the range of dir alone.
func dirRange(dir entry.Path, deep bool) (from, until []byte) {
	if deep {
		return subtree(dir)
	}
	return []byte(dir), append([]byte(dir), 0)
}

func split(path entry.Path) (dir, name []byte) {
	parent, base := path.Split()
	return []byte(parent), []byte(base)
}
