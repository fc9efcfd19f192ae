package transfer

import (
	"encoding/binary"

	"github.com/minio/crc64nvme"

	"sync-agent/state/entry"
)

// wholeChecksum is the CRC of all the parts in a row, found from their own CRCs
// so that they can be hashed in parallel. MD5s cannot be joined like that.
func wholeChecksum(upload *entry.Upload) entry.Checksum {
	if upload.Algorithm != entry.CRC64NVME {
		return entry.Checksum{}
	}
	var crc uint64
	for _, part := range upload.Parts {
		crc = appendZeros(crc, part.Size) ^ binary.BigEndian.Uint64(part.Checksum.Sum)
	}
	return entry.Checksum{Algorithm: entry.CRC64NVME, Sum: binary.BigEndian.AppendUint64(nil, crc)}
}

// appendZeros multiplies a CRC by x^(8·count), by repeated squaring.
func appendZeros(crc uint64, count int64) uint64 {
	const xToThe8 = 1 << (63 - 8) // bits are reflected: the top one is x^0
	for power := uint64(xToThe8); count > 0; count >>= 1 {
		if count&1 == 1 {
			crc = multiply(crc, power)
		}
		power = multiply(power, power)
	}
	return crc
}

// multiply is modulo the CRC64NVME polynomial.
func multiply(a, b uint64) (product uint64) {
	for ; a != 0; a <<= 1 {
		if a>>63 == 1 {
			product ^= b
		}
		b = b>>1 ^ crc64nvme.NVME*(b&1)
	}
	return product
}
