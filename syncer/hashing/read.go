package hashing

import (
	"bufio"
	"cmp"
	"context"
	"io"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// RemoteChunk is how much one request fetches of a remote content that is streamed.
const RemoteChunk = 4 << 20

// Section reads a range of a content, in large requests if it is remote.
func Section(ctx context.Context, content *store.Content, offset, size int64) io.Reader {
	reader := io.NewSectionReader(readerAt{ctx, content}, offset, size)
	if !content.TakesRequests() {
		return reader
	}
	return bufio.NewReaderSize(reader, int(min(size, RemoteChunk)))
}

type readerAt struct {
	ctx     context.Context
	content *store.Content
}

func (r readerAt) ReadAt(p []byte, offset int64) (int, error) {
	if err := r.content.ReadAt(r.ctx, p, offset); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Stream reads a range of a content into the hashes.
func Stream(ctx context.Context, content *store.Content, offset, size int64, hashes ...io.Writer) error {
	buffer := pace.BorrowBuffer()
	defer pace.ReturnBuffer(buffer)
	_, err := io.CopyBuffer(io.MultiWriter(hashes...), Section(ctx, content, offset, size), buffer[:])
	return err
}

// DigestPart hashes the part with that index, which the end of the content may cut short.
// The other hashes see its bytes too.
func DigestPart(ctx context.Context, content *store.Content, index int, partSize int64, others ...io.Writer) (entry.Digest, error) {
	offset := int64(index) * partSize
	digester := NewDigester()
	err := Stream(ctx, content, offset, min(partSize, content.Size-offset), append(others, digester)...)
	return DigestOf(digester), err
}

// HasDigests reports whether the content's parts have these digests, and stops at the
// first that does not. A part size of zero is the whole content.
func HasDigests(ctx context.Context, content *store.Content, partSize int64, digests []entry.Digest, others ...io.Writer) (bool, error) {
	for i, want := range digests {
		found, err := DigestPart(ctx, content, i, cmp.Or(partSize, content.Size), others...)
		if err != nil || found != want {
			return false, err
		}
	}
	return len(digests) > 0 || content.Size == 0, nil
}
