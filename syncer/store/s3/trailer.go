package s3

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/minio/crc64nvme"

	"sync-agent/syncer/store"
)

const (
	unsignedPayloadWithTrailer = "STREAMING-UNSIGNED-PAYLOAD-TRAILER"
	// chunkBytes is above AWS's least of 8 KiB, and little for a server that holds each chunk in memory.
	chunkBytes = 1 * mib
)

// withTrailer puts a body in the frames of aws-chunked, after which its CRC follows.
func withTrailer(body store.Body, header http.Header) store.Body {
	header["Content-Encoding"] = []string{"aws-chunked"}
	header["X-Amz-Decoded-Content-Length"] = []string{strconv.FormatInt(body.Size, 10)}
	header["X-Amz-Trailer"] = []string{strings.ToLower(crcHeader)}

	size := body.Size + int64(len(trailerOf(make([]byte, crc64nvme.Size))))
	for offset := int64(0); offset < body.Size; offset += chunkBytes {
		size += int64(len(frameAt(offset, body.Size)))
	}
	open := func() io.Reader {
		content := body.Open()
		var pieces []io.Reader
		for offset := int64(0); offset < body.Size; offset += chunkBytes {
			pieces = append(pieces, strings.NewReader(frameAt(offset, body.Size)), io.LimitReader(content, chunkBytes))
		}
		return io.MultiReader(append(pieces, &lateTrailer{crc: body.LateCRC})...)
	}
	return store.Body{Size: size, Open: open}
}

// frameAt ends the chunk before the offset, and begins the next.
func frameAt(offset, size int64) string {
	length := fmt.Sprintf("%x\r\n", min(chunkBytes, size-offset))
	if offset == 0 {
		return length
	}
	return "\r\n" + length
}

// trailerOf ends the last chunk, and the body.
func trailerOf(crc []byte) string {
	return fmt.Sprintf("\r\n0\r\n%s:%s\r\n\r\n", strings.ToLower(crcHeader), base64.StdEncoding.EncodeToString(crc))
}

// lateTrailer asks for the CRC only when it is read.
type lateTrailer struct {
	crc  func() []byte
	text io.Reader
}

func (t *lateTrailer) Read(p []byte) (int, error) {
	if t.text == nil {
		t.text = strings.NewReader(trailerOf(t.crc()))
	}
	return t.text.Read(p)
}
