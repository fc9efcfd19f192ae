package state

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"slices"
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
		uint64(e.Mode), uint64(e.UID), uint64(e.GID), uint64(e.ModTime.Sec), uint64(e.ModTime.Nsec),
		// The two times are often equal, and then these take no room.
		uint64(e.ChangeTime.Sec ^ e.ModTime.Sec), uint64(e.ChangeTime.Nsec ^ e.ModTime.Nsec),
		uint64(e.Kind), uint64(e.Size), e.Inode, uint64(len(e.ETag)), e.MetaSum,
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
	return append(append(packed, e.ETag...), e.Xattrs...)
}

const versionFields = 12

func unpackVersion(path entry.Path, packed []byte) (entry.Entry, error) {
	var f [versionFields]uint64
	mask, width := binary.Uvarint(packed)
	for i := 0; i < len(f) && width > 0; i++ {
		if mask>>i&1 == 1 {
			packed = packed[width:]
			f[i], width = binary.Uvarint(packed)
		}
	}
	if width <= 0 || f[10] > uint64(len(packed)-width) {
		return entry.Entry{}, errBadRow
	}
	texts := packed[width:]
	return entry.Entry{
		Path: path, Kind: entry.Kind(f[7]), Size: int64(f[8]), Inode: f[9], MetaSum: f[11],
		ModTime:    entry.Time{Sec: int64(f[3]), Nsec: int32(f[4])},
		ChangeTime: entry.Time{Sec: int64(f[5] ^ f[3]), Nsec: int32(f[6] ^ f[4])},
		ETag:       string(texts[:f[10]]),
		Attrs:      entry.Attrs{Mode: uint32(f[0]), UID: uint32(f[1]), GID: uint32(f[2]), Xattrs: entry.Xattrs(texts[f[10]:])},
	}, nil
}

// packedETag halves the usual ETag, which is 32 hex digits.
type packedETag string

func (p packedETag) column() any {
	if p == "" {
		return nil
	}
	if sum, err := hex.DecodeString(string(p)); err == nil && len(sum) == 16 && hex.EncodeToString(sum) == string(p) {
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

func unpackDigests(packed []byte) []entry.Digest {
	var digests []entry.Digest
	for piece := range slices.Chunk(packed, len(entry.Digest{})) {
		var digest entry.Digest
		copy(digest[:], piece)
		digests = append(digests, digest)
	}
	return digests
}

func packTime(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}

// packedTime reads a column that packTime wrote, or NULL.
type packedTime struct{ into *time.Time }

func (p packedTime) Scan(column any) error {
	if nanoseconds, ok := column.(int64); ok && nanoseconds != 0 {
		*p.into = time.Unix(0, nanoseconds)
	}
	return nil
}

// subtree gives the range of the paths of dir and of all directories below it.
func subtree(dir entry.Path) (from, until []byte) {
	if dir == entry.Root {
		return []byte{}, bytes.Repeat([]byte{0xff}, 4096)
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
