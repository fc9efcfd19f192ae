package hashing

import (
	"encoding/binary"
	"hash/crc64"

	"github.com/minio/crc64nvme"

	"sync-agent/state/entry"
)

// CRCJoiner finds the CRC of parts in a row from their own CRCs, so that they can
// be hashed in parallel. MD5s cannot be joined like that.
type CRCJoiner struct {
	polynomial uint64
	crc        uint64
}

func NewCRCJoiner(algorithm entry.Algorithm) *CRCJoiner {
	if algorithm == entry.CRC64ECMA {
		return &CRCJoiner{polynomial: crc64.ECMA}
	}
	return &CRCJoiner{polynomial: crc64nvme.NVME}
}

// Append multiplies the CRC so far by x^(8·size), by repeated squaring, and adds the part's.
func (j *CRCJoiner) Append(sum []byte, size int64) {
	const xToThe8 = 1 << (63 - 8) // bits are reflected: the top one is x^0
	for power := uint64(xToThe8); size > 0; size >>= 1 {
		if size&1 == 1 {
			j.crc = j.multiply(j.crc, power)
		}
		power = j.multiply(power, power)
	}
	j.crc ^= binary.BigEndian.Uint64(sum)
}

func (j *CRCJoiner) Sum() []byte { return binary.BigEndian.AppendUint64(nil, j.crc) }

// multiply is modulo the polynomial.
func (j *CRCJoiner) multiply(a, b uint64) (product uint64) {
	for ; a != 0; a <<= 1 {
		if a>>63 == 1 {
			product ^= b
		}
		b = b>>1 ^ j.polynomial*(b&1)
	}
	return product
}
