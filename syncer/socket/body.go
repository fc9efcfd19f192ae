package socket

import (
	"io"

	"sync-agent/syncer/pace"
)

// RequestBody keeps a section of a file recognisable to the connection, which io.NopCloser would not.
func RequestBody(body io.Reader) io.ReadCloser {
	if section, ok := body.(*io.SectionReader); ok {
		return sectionBody{section}
	}
	return io.NopCloser(body)
}

type sectionBody struct{ *io.SectionReader }

func (sectionBody) Close() error { return nil }

func copyLarge(to io.Writer, from io.Reader) (int64, error) {
	buffer := pace.BorrowBuffer()
	defer pace.ReturnBuffer(buffer)
	// The bare Writer hides ReadFrom, which is what calls this.
	return io.CopyBuffer(struct{ io.Writer }{to}, from, buffer[:])
}
