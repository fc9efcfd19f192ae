package transfer

import (
	"context"
	"errors"
	"io"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/store"
)

// streams reports whether a part would have to be fetched twice, to be hashed first, and need not be.
func (u *multipart) streams(part *entry.Part) bool {
	return u.mover.limits.StreamsParts && u.write.Input.Content.TakesRequests() && !u.mover.reader.budget.Fits(part.Size)
}

// streamPart hashes a part while it is sent.
func (u *multipart) streamPart(ctx context.Context, part *entry.Part) (err error) {
	budget := u.mover.reader.budget
	if err := budget.Reserve(ctx, hashing.RemoteChunk); err != nil {
		return err
	}
	defer budget.Release(hashing.RemoteChunk)

	checksummer := hashing.NewChecksummer(u.upload.Algorithm)
	digester := hashing.NewDigester()
	open := func() io.Reader {
		checksummer.Reset()
		digester.Reset()
		section := hashing.Section(ctx, u.write.Input.Content, u.offsetOf(part.Number), part.Size)
		return sourceReader{io.TeeReader(section, io.MultiWriter(checksummer, digester))}
	}
	part.ETag, err = u.mover.destination.PutPart(ctx, u.upload, part.Number, store.Body{Size: part.Size, Open: open})
	if err != nil {
		return err
	}
	part.Checksum = entry.Checksum{Algorithm: u.upload.Algorithm, Sum: checksummer.Sum(nil)}
	part.Digest = hashing.DigestOf(digester)
	return u.write.Input.checkLength()
}

type sourceReader struct{ from io.Reader }

func (r sourceReader) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, sourceFailure(err)
	}
	return n, err
}

// sourceFailure keeps an error in reading a body from being taken for a fault of the network that it was bound for.
func sourceFailure(err error) error { return entry.WithCure(err, entry.CureOf(err)) }
