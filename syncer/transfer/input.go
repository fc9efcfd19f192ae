package transfer

import (
	"bytes"
	"context"
	"encoding/hex"
	"sync/atomic"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// Input is a content that is being read, and what the reads have shown of whether it holds still.
//
// A file that has grown may have been appended to, or written anew. What was read after
// its length was taken cannot tell the two apart, and in the second case is a fragment.
// So growth is let pass only for bytes that were read before it.
type Input struct {
	Content *store.Content

	unsure  bool          // its version could stay the same through another write
	movedOn bool          // it has changed since it was opened
	pinned  *entry.Digest // of all its bytes, if Pin has read them
	// attrsUnread is set if it has a newer stat than that with which its extended attributes were read.
	attrsUnread bool

	readAgain   atomic.Bool    // it has been fetched a second time, because it seemed damaged
	suspectRead []entry.Digest // of a read that did not match the source's ETag
}

func NewInput(content *store.Content, now time.Time) *Input {
	unsureETag := isFreshObject(content, now) && !identity.LooksLikeContent(content.ETag)
	return &Input{Content: content, unsure: content.Unsure(now) || unsureETag}
}

// isFreshObject is true of an object that could be written again within the second
// of its time. Only its ETag would then show the change.
func isFreshObject(content *store.Content, now time.Time) bool {
	age := now.Sub(content.ChangeTime.Std())
	return content.Origin != nil && !content.Path.IsDir() && age < 2*time.Second && age > -time.Minute
}

// NeedsRecheck reports whether the content must be read once more later, though its version looks the same.
func (in *Input) NeedsRecheck() bool { return in.unsure || in.attrsUnread }

// HasMovedOn reports whether the source has a newer version than the one that was read.
func (in *Input) HasMovedOn() bool { return in.movedOn }

// pinRounds is enough for a reader to catch up with a writer, but for the last instant.
const pinRounds = 8

// Pin reads a file that is not expected to hold still to its end, and makes the version
// found there the one to send, however it grows. Bytes that are new must last for a while:
// in a file that is written anew again and again they are a fragment, and will soon be gone.
func (in *Input) Pin(ctx context.Context, mustLast time.Duration) error {
	digest, err := in.readToEnd(ctx)
	if err != nil {
		return err
	}
	in.pinned = &digest
	if in.Content.Unsure(time.Now()) {
		err = pace.Sleep(ctx, mustLast)
	}
	in.unsure = in.Content.Unsure(time.Now())
	return err
}

func (in *Input) readToEnd(ctx context.Context) (entry.Digest, error) {
	content := in.Content
	digester := hashing.NewDigester()
	var read int64
	for round := 1; ; round++ {
		if err := hashing.Stream(ctx, content, read, content.Size-read, digester); err != nil {
			return entry.Digest{}, err
		}
		read = content.Size
		now, err := content.Current()
		if err != nil || now.Size <= content.Size || round == pinRounds {
			return hashing.DigestOf(digester), err
		}
		now.Path = content.Path
		now.Xattrs = content.Xattrs
		content.Entry = now
		in.attrsUnread = true
	}
}

// Confirm makes sure that the bytes with these digests are one version of the
// source. A pinned file that only grew, or one that was renamed meanwhile, passes if they
// read the same again. Its record then keeps the old stat, so the rest follows.
func (in *Input) Confirm(ctx context.Context, partSize int64, digests []entry.Digest) error {
	return in.confirm(ctx, partSize, digests, in.pinned != nil)
}

// confirmParts is Confirm for parts after each of which checkLength has passed.
func (in *Input) confirmParts(ctx context.Context, upload *entry.Upload) error {
	return in.confirm(ctx, upload.PartSize, upload.Digests(), true)
}

func (in *Input) confirm(ctx context.Context, partSize int64, digests []entry.Digest, mayGrow bool) error {
	opened := &in.Content.Entry
	now, err := in.Content.Current()
	if err != nil {
		return err
	}
	touched := !now.SameVersion(opened)
	// A ctime also moves when a name comes or goes, which leaves nothing to send.
	now.ChangeTime = opened.ChangeTime
	now.Links = opened.Links
	in.movedOn = !now.SameVersion(opened)

	// The parts of a file are read so far apart that an unsure stat cannot vouch for them.
	partsUnsure := in.unsure && partSize > 0 && !in.Content.Remote()
	if !touched && !partsUnsure {
		return nil
	}
	// An empty file is what each rewrite begins with.
	grew := mayGrow && opened.Size > 0 && now.Size > opened.Size
	if !grew && (now.Size != opened.Size || now.ModTime != opened.ModTime) {
		return entry.ErrChanged
	}
	whole := hashing.NewDigester()
	same, err := hashing.HasDigests(ctx, in.Content, partSize, digests, whole)
	if err != nil {
		return err
	}
	rewrittenSincePin := grew && in.pinned != nil && hashing.DigestOf(whole) != *in.pinned
	if !same || rewrittenSincePin {
		return entry.ErrChanged
	}
	return nil
}

// checkLength is called after each part is read, so that an upload need not be given
// up for growth that comes later, and is given up early for any other.
func (in *Input) checkLength() error {
	look := in.Content.Current
	if in.Content.Glance != nil {
		look = in.Content.Glance
	}
	now, err := look()
	if err == nil && in.pinned == nil && now.Size != in.Content.Size {
		return entry.ErrChanged
	}
	return err
}

// checkRead holds what was read from a remote source against what that source says of it.
func (in *Input) checkRead(read ...entry.Checksum) error {
	for _, checksum := range read {
		stated := hashing.SumBy(checksum.Algorithm, in.Content.Checksums)
		if stated != nil && !bytes.Equal(stated, checksum.Sum) {
			return lacksChecksum(checksum.Algorithm)
		}
	}
	return nil
}

// checkFreshETag has a fresh object read again later if its ETag is not the MD5 that it looks like.
func (in *Input) checkFreshETag(md5 []byte) {
	etag := in.Content.ETag
	if len(etag) == hex.EncodedLen(len(md5)) && etag != hex.EncodeToString(md5) {
		in.unsure = true
	}
}

func (in *Input) thaw(ctx context.Context) error {
	if in.Content.Thaw == nil {
		return nil
	}
	return in.Content.Thaw(ctx)
}
