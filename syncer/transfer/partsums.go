package transfer

import (
	"crypto/md5"
	"io"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
)

// summer is the part of a hash that is needed to read something once.
type summer interface {
	io.Writer
	Sum([]byte) []byte
}

// partHashes see one read of a part, for the destination's checksum and for the source's claim.
type partHashes struct {
	algorithm entry.Algorithm
	checksum  summer
	claimed   summer // nil if there is no sum to check; it may be checksum itself
	giveBack  []func()
}

func (u *multipart) newHashes(number int) *partHashes {
	h := &partHashes{algorithm: u.upload.Algorithm}
	h.checksum = h.borrow(h.algorithm)
	switch {
	case !u.claim.hasSum():
	case u.chain != nil:
		h.claimed = &u.chain[number-1]
	case u.claim.partSize != 0 && u.claim.partSize != u.upload.PartSize:
		h.claimed = hashing.NewSplitter(u.claim.partSize, md5.New)
	case u.claim.Algorithm == h.algorithm:
		h.claimed = h.checksum
	default:
		h.claimed = h.borrow(u.claim.Algorithm)
	}
	return h
}

func (h *partHashes) borrow(algorithm entry.Algorithm) summer {
	if algorithm != entry.MD5 {
		return hashing.NewChecksummer(algorithm)
	}
	lane := md5Lanes().take()
	h.giveBack = append(h.giveBack, func() { md5Lanes().giveBack(lane) })
	return lane
}

func (h *partHashes) release() {
	for _, giveBack := range h.giveBack {
		giveBack()
	}
}

func (h *partHashes) writers() []io.Writer {
	if h.claimed == nil || h.claimed == h.checksum {
		return []io.Writer{h.checksum}
	}
	return []io.Writer{h.checksum, h.claimed}
}

// describe is called once the part has been read.
func (h *partHashes) describe(part *entry.Part) {
	part.Checksum = entry.Checksum{Algorithm: h.algorithm, Sum: h.checksum.Sum(nil)}
	switch h.claimed {
	case nil:
	case h.checksum:
		part.SourceSum = part.Checksum.Sum
	default:
		part.SourceSum = h.claimed.Sum(nil)
	}
}

// wholeChecksum is that of all the parts in a row, where the upload's algorithm allows it.
func wholeChecksum(upload *entry.Upload) entry.Checksum {
	if upload.Algorithm != entry.CRC64NVME {
		return entry.Checksum{}
	}
	joiner := hashing.NewCRCJoiner(upload.Algorithm)
	for _, part := range upload.Parts {
		joiner.Append(part.Checksum.Sum, part.Size)
	}
	return entry.Checksum{Algorithm: upload.Algorithm, Sum: joiner.Sum()}
}

// claimedSum is what the parts that were read give for the claim. It is nil
// if some were not hashed for it, as when the server has copied them.
func (u *multipart) claimedSum() []byte {
	if !u.claim.hasSum() {
		return nil
	}
	if u.chain != nil {
		return u.chain.sum(u.upload)
	}
	for _, part := range u.upload.Parts {
		if len(part.SourceSum) < len(u.claim.Sum) {
			return nil
		}
	}
	if u.claim.Algorithm == entry.MD5 {
		joined := md5.New()
		for _, part := range u.upload.Parts {
			joined.Write(part.SourceSum)
		}
		return joined.Sum(nil)
	}
	joiner := hashing.NewCRCJoiner(u.claim.Algorithm)
	for _, part := range u.upload.Parts {
		joiner.Append(part.SourceSum, part.Size)
	}
	return joiner.Sum()
}
