package transfer

import (
	"crypto/md5"
	"encoding/binary"
	"hash"
	"hash/crc64"
	"sync"

	"github.com/minio/crc64nvme"
	md5simd "github.com/minio/md5-simd"
	"github.com/zeebo/xxh3"

	"sync-agent/state/entry"
)

func newDigester() hash.Hash { return xxh3.New128() }

func digestOf(digester hash.Hash) entry.Digest { return entry.Digest(digester.Sum(nil)) }

func newChecksummer(algorithm entry.Algorithm) hash.Hash {
	switch algorithm {
	case entry.CRC64NVME:
		return crc64nvme.New()
	case entry.CRC64ECMA:
		return crc64.New(crc64.MakeTable(crc64.ECMA))
	default:
		return md5.New()
	}
}

// lanes hash many parts side by side with vector instructions. One MD5 alone cannot be
// sped up, and is slower than a fast link. They are reused and never closed, since the
// library's server goes on polling every lane that it has ever had.
type lanes struct {
	server md5simd.Server
	mu     sync.Mutex
	idle   []hash.Hash
}

var md5Lanes = sync.OnceValue(func() *lanes { return &lanes{server: md5simd.NewServer()} })

func (l *lanes) take() (lane hash.Hash) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.idle) == 0 {
		return l.server.NewHash()
	}
	lane, l.idle = l.idle[len(l.idle)-1], l.idle[:len(l.idle)-1]
	return lane
}

func (l *lanes) giveBack(lane hash.Hash) {
	lane.Reset()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.idle = append(l.idle, lane)
}

// checksumBy returns nil if none of the checksums uses that algorithm.
func checksumBy(algorithm entry.Algorithm, checksums []entry.Checksum) []byte {
	for _, checksum := range checksums {
		if checksum.Algorithm == algorithm {
			return checksum.Sum
		}
	}
	return nil
}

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
