package s3

import (
	"bytes"
	"crypto/md5"
	"io"

	"github.com/minio/crc64nvme"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// bodyOf is a body that is held in memory.
func bodyOf(content []byte, algorithm entry.Algorithm) store.Body {
	hasher := md5.New()
	if algorithm == entry.CRC64NVME {
		hasher = crc64nvme.New()
	}
	hasher.Write(content)
	return store.Body{
		Size:     int64(len(content)),
		Checksum: entry.Checksum{Algorithm: algorithm, Sum: hasher.Sum(nil)},
		Open:     func() io.Reader { return bytes.NewReader(content) },
	}
}
