package identity

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/hex"
	"io"
	"slices"
	"strconv"
	"strings"

	"sync-agent/syncer/hashing"
	"sync-agent/syncer/store"
)

// MD5ETag is an ETag in S3's own form: an MD5, or the MD5 of the parts' MD5s and their number.
type MD5ETag struct {
	Sum   []byte
	Parts int64 // zero for an object that was written whole
}

func ParseETag(etag string) (parsed MD5ETag, ok bool) {
	digits, count, inParts := strings.Cut(etag, "-")
	sum, err := hex.DecodeString(digits)
	isPlaceholder := strings.Trim(digits, "0") == ""
	if err != nil || len(sum) != md5.Size || isPlaceholder {
		return MD5ETag{}, false
	}
	if !inParts {
		return MD5ETag{Sum: sum}, true
	}
	parts, err := strconv.ParseInt(count, 10, 64)
	return MD5ETag{Sum: sum, Parts: parts}, err == nil && parts > 0
}

// LooksLikeContent reports whether the ETag has the form of those that stand for an object's bytes.
func LooksLikeContent(etag string) bool {
	_, ok := ParseETag(etag)
	return ok
}

// HasPlainMD5 reports whether the object's ETag ought to be the MD5 of its bytes.
func HasPlainMD5(head *store.Head) bool {
	etag, ok := ParseETag(head.ETag)
	return ok && etag.Parts == 0 && !head.OpaqueETag
}

// etagGuesses hash a content in each way that could have given an ETag.
type etagGuesses struct {
	etag   MD5ETag
	hashes []*hashing.ETagHash
}

// guessETag tries the usual tools' part sizes, and the one given.
func guessETag(etag MD5ETag, size, ownPartSize int64) etagGuesses {
	guesses := etagGuesses{etag: etag}
	for _, partSize := range likelyPartSizes(size, etag.Parts, ownPartSize) {
		guesses.hashes = append(guesses.hashes, hashing.NewETagHash(partSize))
	}
	return guesses
}

func (g etagGuesses) writers() (writers []io.Writer) {
	for _, hasher := range g.hashes {
		writers = append(writers, hasher)
	}
	return writers
}

func (g etagGuesses) anyRight() bool {
	return slices.ContainsFunc(g.hashes, func(hasher *hashing.ETagHash) bool { return bytes.Equal(hasher.Sum(nil), g.etag.Sum) })
}

// PartSizeOf finds the size of the parts that the content's ETag counts, or zero.
// If its server does not say and only one of the usual sizes fits, that is a guess.
func PartSizeOf(ctx context.Context, content *store.Content, etag MD5ETag) (size int64, isGuess bool, err error) {
	if etag.Parts == 1 {
		return content.Size, false, nil
	}
	size, err = content.FirstPartSize(ctx)
	if err != nil || size > 0 && hashing.CountParts(content.Size, size) == etag.Parts {
		return size, false, err
	}
	if likely := likelyPartSizes(content.Size, etag.Parts, 0); len(likely) == 1 {
		return likely[0], true, nil
	}
	return 0, false, nil
}

// likelyPartSizes are those that cut the size into this many parts.
func likelyPartSizes(size, parts, own int64) []int64 {
	switch parts {
	case 0:
		return []int64{0}
	case 1:
		return []int64{size}
	}
	sizes := []int64{own, hashing.AutomaticPartSize(size), hashing.SmallestPartSize(size, parts), hashing.SmallestPartSize(size, 10_000)}
	for _, mebibytes := range []int64{5, 8, 10, 15, 16, 32, 50, 64, 100, 128, 256} {
		sizes = append(sizes, mebibytes*hashing.MiB)
	}
	sizes = slices.DeleteFunc(sizes, func(partSize int64) bool {
		return partSize == 0 || hashing.CountParts(size, partSize) != parts
	})
	slices.Sort(sizes)
	return slices.Compact(sizes)
}
