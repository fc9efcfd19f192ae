package hashing

import (
	"bytes"
	"crypto/md5"
	"math/rand/v2"
	"slices"
	"testing"
)

func etagSum(content []byte, partSize int) [md5.Size]byte {
	if partSize == 0 {
		return md5.Sum(content)
	}
	var sums []byte
	for part := range slices.Chunk(content, partSize) {
		sum := md5.Sum(part)
		sums = append(sums, sum[:]...)
	}
	return md5.Sum(sums)
}

func TestAnETagHashResumesAtAnyByte(t *testing.T) {
	content := make([]byte, 300)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	for _, partSize := range []int{0, 70, 100, 300} {
		want := etagSum(content, partSize)
		for cut := range len(content) + 1 {
			before := NewETagHash(int64(partSize))
			_, _ = before.Write(content[:cut])
			after := NewETagHash(int64(partSize))
			if err := after.Resume(before.State(), int64(cut)); err != nil {
				t.Fatal(err)
			}
			_, _ = after.Write(content[cut:])
			if got := after.Sum(nil); !bytes.Equal(got, want[:]) {
				t.Fatalf("in parts of %d and resumed at %d, the sum is %x, want %x", partSize, cut, got, want)
			}
		}
	}
}
