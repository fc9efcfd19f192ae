package sink

import (
	"encoding/base64"
	"encoding/binary"
	"io"
	"sync"

	"github.com/minio/crc64nvme"
)

// Content is what the sink keeps of a body.
type Content struct {
	Size int64
	CRC  uint64 // CRC64NVME
}

// Measure reads r to its end.
func Measure(r io.Reader) (c Content, err error) {
	err = c.add(r)
	return c, err
}

// bufferSize keeps system calls few, and the data in the cache for the CRC.
const bufferSize = 256 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

func (c *Content) add(r io.Reader) error {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	for {
		n, err := r.Read(buffer[:])
		c.Size += int64(n)
		c.CRC = crc64nvme.Update(c.CRC, buffer[:n])
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// checksum spells the CRC as S3 does.
func (c Content) checksum() string {
	return base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint64(nil, c.CRC))
}

// followedBy returns the content of c's bytes and then next's. Appending n bytes multiplies a CRC by x^8n.
func (c Content) followedBy(next Content) Content {
	crc := c.CRC
	power := uint64(one >> 8)
	for n := next.Size; n > 0; n >>= 1 {
		if n&1 == 1 {
			crc = multiply(crc, power)
		}
		power = multiply(power, power)
	}
	return Content{Size: c.Size + next.Size, CRC: crc ^ next.CRC}
}

// Polynomials over GF(2), reflected: the top bit is the constant term.
const (
	one        = 1 << 63
	polynomial = 0x9a6c9329ac4bc9b5
)

// multiply returns a times b, modulo the CRC's polynomial.
func multiply(a, b uint64) (product uint64) {
	for ; a != 0; a <<= 1 {
		if a&one != 0 {
			product ^= b
		}
		b = b>>1 ^ (b&1)*polynomial
	}
	return product
}
