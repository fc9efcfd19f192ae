package entry

import (
	"encoding/hex"
	"slices"
)

// Algorithm is a way for a server to check a body. The values are stored in the state.
type Algorithm uint8

const (
	NoChecksum Algorithm = iota
	MD5
	CRC64NVME
	// CRC64ECMA is what COS, OSS and OBS report for their objects.
	CRC64ECMA
)

func (a Algorithm) String() string {
	return [...]string{"none", "md5", "crc64nvme", "crc64ecma"}[a]
}

// Checksum is a sum that a server knows how to compute. CRCs are big-endian.
type Checksum struct {
	Algorithm Algorithm
	Sum       []byte
}

func (c Checksum) String() string {
	if c.Algorithm == NoChecksum {
		return ""
	}
	return c.Algorithm.String() + ":" + hex.EncodeToString(c.Sum)
}

// Digest is the XXH3-128 of some bytes. It decides whether content changed,
// which a CRC cannot: a file that embeds CRCs of its blocks keeps its own CRC
// through an edit. The zero digest means that the bytes were never read here.
type Digest [16]byte

// SplitDigests cuts up digests that were stored one after the other.
func SplitDigests(packed []byte) (digests []Digest) {
	for piece := range slices.Chunk(packed, len(Digest{})) {
		var digest Digest
		copy(digest[:], piece)
		digests = append(digests, digest)
	}
	return digests
}
