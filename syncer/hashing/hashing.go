// Package hashing reads contents and hashes them.
//
// A digest decides whether bytes have changed. A checksum is what a server can
// compute, and so can check an upload by.
package hashing

import (
	"crypto/md5"
	"hash"
	"hash/crc64"

	"github.com/minio/crc64nvme"
	"github.com/zeebo/xxh3"

	"sync-agent/state/entry"
)

func NewDigester() hash.Hash { return xxh3.New128() }

// DigestOf is the sum of a hash from NewDigester.
func DigestOf(digester hash.Hash) entry.Digest { return entry.Digest(digester.Sum(nil)) }

func DigestBytes(bytes []byte) entry.Digest { return xxh3.Hash128(bytes).Bytes() }

func NewChecksummer(algorithm entry.Algorithm) hash.Hash {
	switch algorithm {
	case entry.CRC64NVME:
		return crc64nvme.New()
	case entry.CRC64ECMA:
		return crc64.New(crc64.MakeTable(crc64.ECMA))
	default:
		return md5.New()
	}
}

// SumBy returns nil if none of the checksums uses that algorithm.
func SumBy(algorithm entry.Algorithm, checksums []entry.Checksum) []byte {
	for _, checksum := range checksums {
		if checksum.Algorithm == algorithm {
			return checksum.Sum
		}
	}
	return nil
}
