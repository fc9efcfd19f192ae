package state

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"iter"
	"math/bits"
	"slices"
	"time"

	"sync-agent/state/entry"
)

// The packed forms below are part of the stored format.

var errBadRow = errors.New("a row cannot be read")

// packVersion puts an entry, less its path, in one column: a rescan reads every
// row, and each further column costs calls into C.
func packVersion(e *entry.Entry) []byte {
	packed := make([]byte, 0, 48+len(e.ETag)+len(e.Xattrs))
	for _, field := range [...]uint64{
		uint64(e.Kind), uint64(e.Size), e.Inode, uint64(e.Mode), uint64(e.UID), uint64(e.GID),
		uint64(e.ModTime.Sec), uint64(e.ModTime.Nsec),
		// The two times are often equal, and then this takes two bytes.
		uint64(e.ChangeTime.Sec ^ e.ModTime.Sec), uint64(e.ChangeTime.Nsec ^ e.ModTime.Nsec),
		uint64(len(e.ETag)), e.MetaSum,
	} {
		packed = binary.AppendUvarint(packed, field)
	}
	return append(append(packed, e.ETag...), e.Xattrs...)
}

func unpackVersion(path entry.Path, packed []byte) (entry.Entry, error) {
	var f [12]uint64
	for i := range f {
		var width int
		if f[i], width = binary.Uvarint(packed); width <= 0 {
			return entry.Entry{}, errBadRow
		}
		packed = packed[width:]
	}
	if f[10] > uint64(len(packed)) {
		return entry.Entry{}, errBadRow
	}
	return entry.Entry{
		Path: path, Kind: entry.Kind(f[0]), Size: int64(f[1]), Inode: f[2], MetaSum: f[11],
		ModTime:    entry.Time{Sec: int64(f[6]), Nsec: int32(f[7])},
		ChangeTime: entry.Time{Sec: int64(f[8] ^ f[6]), Nsec: int32(f[9] ^ f[7])},
		ETag:       string(packed[:f[10]]),
		Attrs:      entry.Attrs{Mode: uint32(f[3]), UID: uint32(f[4]), GID: uint32(f[5]), Xattrs: entry.Xattrs(packed[f[10]:])},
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

// inBulk cuts names into the arguments of a few shapes of statement, which all stay
// prepared. A statement costs several times what a row does.
func inBulk[Name ~string](names []Name) iter.Seq[[]any] {
	return func(yield func([]any) bool) {
		for len(names) > 0 {
			args := make([]any, min(1<<(bits.Len(uint(len(names)))-1), rowsPerInsert))
			for i := range args {
				args[i] = []byte(names[i])
			}
			if names = names[len(args):]; !yield(args) {
				return
			}
		}
	}
}

func split(path entry.Path) (dir, name []byte) {
	parent, base := path.Split()
	return []byte(parent), []byte(base)
}
