package memory

import (
	"bytes"
	"crypto/md5"
	"hash"
	"hash/crc64"
	"io"

	"github.com/minio/crc64nvme"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// ChecksumOf computes a checksum as a server would.
func ChecksumOf(algorithm entry.Algorithm, body string) entry.Checksum {
	var hasher hash.Hash
	switch algorithm {
	case entry.NoChecksum:
		return entry.Checksum{}
	case entry.MD5:
		hasher = md5.New()
	case entry.CRC64NVME:
		hasher = crc64nvme.New()
	case entry.CRC64ECMA:
		hasher = crc64.New(crc64.MakeTable(crc64.ECMA))
	}
	_, _ = io.WriteString(hasher, body) // a hash takes everything
	return entry.Checksum{Algorithm: algorithm, Sum: hasher.Sum(nil)}
}

func isCRC(algorithm entry.Algorithm) bool {
	return algorithm == entry.CRC64NVME || algorithm == entry.CRC64ECMA
}

func checkSum(body string, stated entry.Checksum) error {
	if !bytes.Equal(ChecksumOf(stated.Algorithm, body).Sum, stated.Sum) {
		return rejected("the bytes do not match their checksum")
	}
	return nil
}

// receive reads a body, and holds it against its size and its checksum.
func receive(body store.Body) (string, error) {
	var received []byte
	if body.Open != nil {
		var err error
		received, err = io.ReadAll(body.Open())
		if err != nil {
			return "", err
		}
	}
	if int64(len(received)) != body.Size {
		return "", rejected("the body is not of the stated size")
	}
	return string(received), checkSum(string(received), body.Checksum)
}
