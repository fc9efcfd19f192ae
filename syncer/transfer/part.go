package transfer

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"io"
	"os"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/store"
)

// partRoute is how a part came to be on the server.
type partRoute uint8

const (
	partSent partRoute = iota
	partCopied
	// partFound: it had reached the server, but not the journal.
	partFound
)

// addPart gets one part onto the server and into the journal.
func (u *multipart) addPart(ctx context.Context, number int) (entry.Part, error) {
	content := u.write.Input.Content
	offset := u.offsetOf(number)
	part := entry.Part{Number: number, Size: min(u.upload.PartSize, content.Size-offset)}
	defer u.chain.pass(number)
	route, err := u.placeCheckedPart(ctx, &part)
	if err != nil {
		return entry.Part{}, err
	}
	if route == partCopied {
		u.copied.Add(part.Size)
	}
	if content.Done != nil {
		content.Done(offset, part.Size)
	}
	u.write.Progress(part.Size, route == partSent)
	return part, u.mover.checkpoints.journal.SavePart(content.Path, part)
}

func (u *multipart) offsetOf(number int) int64 { return int64(number-1) * u.upload.PartSize }

// placeCheckedPart fetches a part once more if it lacks the digest that is known of it.
func (u *multipart) placeCheckedPart(ctx context.Context, part *entry.Part) (route partRoute, err error) {
	for range maxReads {
		route, err = u.placePart(ctx, part)
		if err == nil {
			err = u.claim.checkDigest(part.Number, part.Digest)
		}
		if !errors.Is(err, ErrDamaged) {
			return route, err
		}
	}
	u.write.Input.readAgain.Store(true)
	return route, err
}

// placePart takes the cheapest route, and fills in the part's ETag and sums.
func (u *multipart) placePart(ctx context.Context, part *entry.Part) (route partRoute, err error) {
	if u.base.isSource() {
		if copied, err := u.copyPart(ctx, part); copied || err != nil {
			return partCopied, err
		}
	}
	if !u.relays(part) {
		return u.readAndPlacePart(ctx, part)
	}
	if err := u.relayPart(ctx, part); !errors.Is(err, errNotRelayed) {
		return partSent, err
	}
	route, err = u.readAndPlacePart(ctx, part)
	if err == nil {
		u.mover.relays.refused.Store(true)
	}
	return route, err
}

func (u *multipart) readAndPlacePart(ctx context.Context, part *entry.Part) (route partRoute, err error) {
	var p *piece
	u.chain.inTurn(part.Number, func() { p, err = u.mover.reader.reserve(ctx, u.write.Input.Content, part.Size) })
	if err != nil {
		return partSent, err
	}
	defer func() { u.mover.reader.release(p, err == nil) }()
	if err := u.readPart(ctx, p, part); err != nil {
		return partSent, err
	}
	if found, err := u.findPart(ctx, part); found || err != nil {
		return partFound, err
	}
	if u.base.has(part) {
		if copied, err := u.copyPart(ctx, part); copied || err != nil {
			return partCopied, err
		}
	}
	body := p.body
	if file := u.write.Input.Content.File; file != nil && !u.write.Input.Content.MayHang {
		body = straightFrom(file, u.offsetOf(part.Number), body)
	}
	part.ETag, err = u.mover.destination.PutPart(ctx, u.upload, part.Number, body)
	return partSent, err
}

func (u *multipart) readPart(ctx context.Context, p *piece, part *entry.Part) error {
	hashes := u.newHashes(part.Number)
	defer hashes.release()
	if err := u.mover.reader.read(ctx, p, u.write.Input.Content, u.offsetOf(part.Number), hashes.writers()); err != nil {
		return err
	}
	hashes.describe(part)
	p.body.Checksum = part.Checksum
	part.Digest = p.digest
	return u.write.Input.checkLength()
}

// findPart reports whether the server lists a part with these bytes already.
func (u *multipart) findPart(ctx context.Context, part *entry.Part) (bool, error) {
	listed := u.onServer[part.Number]
	if listed.Size != part.Size || listed.Checksum.Algorithm == entry.NoChecksum {
		return false, nil
	}
	sum := part.Checksum.Sum
	if listed.Checksum.Algorithm != part.Checksum.Algorithm {
		hasher := hashing.NewChecksummer(listed.Checksum.Algorithm)
		if err := hashing.Stream(ctx, u.write.Input.Content, u.offsetOf(part.Number), part.Size, hasher); err != nil {
			return false, err
		}
		sum = hasher.Sum(nil)
	}
	part.ETag = listed.ETag
	return bytes.Equal(listed.Checksum.Sum, sum), nil
}

// copyPart gives the base up once the server fails to copy a part, or to prove it.
func (u *multipart) copyPart(ctx context.Context, part *entry.Part) (copied bool, err error) {
	part.ETag, err = u.mover.destination.CopyPart(ctx, u.upload, part.Number, part.Size, u.base.origin)
	if err != nil && !ConcernsOneRequest(ctx, err) {
		return false, err
	}
	// A part of an earlier version counts only if the server finds the file's MD5 in what it copied.
	proven := u.base.digests == nil || entry.SameETag(part.ETag, hex.EncodeToString(part.Checksum.Sum))
	if err != nil || !proven {
		u.base.useless.Store(true)
		return false, nil
	}
	return true, nil
}

// straightFrom lets a part's first try go from the file to the socket, unchecked. Nothing
// shows until the upload completes, and the whole file is confirmed before that.
// Later tries are checked, which tells a changed file from a bad connection.
func straightFrom(file *os.File, offset int64, body store.Body) store.Body {
	checked := body.Open
	first := true
	body.Open = func() io.Reader {
		if !first {
			return checked()
		}
		first = false
		return io.NewSectionReader(file, offset, body.Size)
	}
	return body
}
