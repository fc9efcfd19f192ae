package s3

import (
	"errors"
	"io"
	"runtime"
)

// usualDocumentBytes is more than a full page of the longest keys.
const usualDocumentBytes = 4 << 20

// readUpTo reads a body, or its first bytes up to the limit. A long one gets a single buffer,
// and that of an earlier try is collected first, so that seven tries take the memory of one.
func readUpTo(body io.Reader, limit int64) ([]byte, error) {
	start, err := io.ReadAll(io.LimitReader(body, min(limit, usualDocumentBytes)))
	if err != nil || len(start) < usualDocumentBytes {
		return start, err
	}
	runtime.GC()
	text := append(make([]byte, 0, limit), start...)
	for len(text) < cap(text) && err == nil {
		var n int
		n, err = body.Read(text[len(text):cap(text)])
		text = text[:len(text)+n]
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return text, err
}
