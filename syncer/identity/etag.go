package identity

import (
	"bytes"
	"crypto/md5"
	"encoding/hex"
	"io"
	"slices"
	"strconv"
	"strings"

	"sync-agent/syncer/hashing"
	"sync-agent/syncer/store"
)

// md5ETag is an ETag in S3's own form: an MD5, or the MD5 of the parts' MD5s and their number.
type md5ETag struct {
	sum   []byte
	parts int64 // zero for an object that was written whole
}

func parseETag(etag string) (parsed md5ETag, ok bool) {
	digits, count, inParts := strings.Cut(etag, "-")
	sum, err := hex.DecodeString(digits)
	isPlaceholder := strings.Trim(digits, "0") == ""
	if err != nil || len(sum) != md5.Size || isPlaceholder {
		return md5ETag{}, false
	}
	if !inParts {
		return md5ETag{sum: sum}, true
	}
	parts, err := strconv.ParseInt(count, 10, 64)
	return md5ETag{sum: sum, parts: parts}, err == nil && parts > 0
}

// LooksLikeContent reports whether the ETag has the form of those that stand for an object's bytes.
func LooksLikeContent(etag string) bool {
	_, ok := parseETag(etag)
	return ok
}

// HasPlainMD5 reports whether the object's ETag ought to be the MD5 of its bytes.
func HasPlainMD5(head *store.Head) bool {
	etag, ok := parseETag(head.ETag)
	return ok && etag.parts == 0 && !head.OpaqueETag
}

// etagGuesses hash a content in each way that could have given an ETag.
type etagGuesses struct {
	etag      md5ETag
	splitters []*hashing.Splitter
}

// guessETag tries the usual tools' part sizes, and the one given.
func guessETag(etag md5ETag, size, ownPartSize int64) etagGuesses {
	guesses := etagGuesses{etag: etag}
	for _, partSize := range likelyPartSizes(size, etag.parts, ownPartSize) {
		guesses.splitters = append(guesses.splitters, hashing.NewSplitter(partSize, md5.New))
	}
	return guesses
}

func (g etagGuesses) writers() (writers []io.Writer) {
	for _, splitter := range g.splitters {
		writers = append(writers, splitter)
	}
	return writers
}

func (g etagGuesses) anyRight() bool {
	return slices.ContainsFunc(g.splitters, func(splitter *hashing.Splitter) bool {
		sum := bytes.Join(splitter.Sums(), nil)
		if g.etag.parts > 0 {
			joined := md5.Sum(sum)
			sum = joined[:]
		}
		return bytes.Equal(sum, g.etag.sum)
	})
}

// likelyPartSizes are those that cut the size into this many parts.
func likelyPartSizes(size, parts, own int64) []int64 {
	if parts <= 1 {
		return []int64{0}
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
