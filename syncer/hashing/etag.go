package hashing

import (
	"crypto/md5"
	"encoding"
	"errors"
	"hash"
	"slices"
)

// ETagHash makes of a stream what S3 has in an ETag: its MD5, or the MD5 of its parts' MD5s.
type ETagHash struct {
	parts  *Splitter
	joined hash.Hash // has the sums of all parts but the current one
}

// NewETagHash takes a part size of zero for an object that was written whole.
func NewETagHash(partSize int64) *ETagHash {
	return &ETagHash{parts: NewSplitter(partSize, md5.New), joined: md5.New()}
}

func (h *ETagHash) Write(p []byte) (int, error) {
	n, err := h.parts.Write(p)
	for _, sum := range h.parts.sums {
		h.joined.Write(sum)
	}
	h.parts.sums = nil
	return n, err
}

// Sum is called once, at the end.
func (h *ETagHash) Sum(to []byte) []byte {
	if h.parts.partSize == 0 {
		return h.parts.current.Sum(to)
	}
	h.joined.Write(h.parts.current.Sum(nil))
	return h.joined.Sum(to)
}

// State is what Resume needs to carry on, also in another process.
func (h *ETagHash) State() []byte { return slices.Concat(stateOf(h.parts.current), stateOf(h.joined)) }

func stateOf(hasher hash.Hash) []byte {
	state, _ := hasher.(encoding.BinaryMarshaler).MarshalBinary() // that of MD5 never fails
	return state
}

// Resume takes the state of a hash that had been given so many bytes.
func (h *ETagHash) Resume(state []byte, written int64) error {
	h.parts.written = written
	half := len(state) / 2
	return errors.Join(
		h.parts.current.(encoding.BinaryUnmarshaler).UnmarshalBinary(state[:half]),
		h.joined.(encoding.BinaryUnmarshaler).UnmarshalBinary(state[half:]),
	)
}
