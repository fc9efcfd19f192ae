package hashing

import (
	"bytes"
	"crypto/md5"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSplitterHashesEachPartHoweverItIsWritten(t *testing.T) {
	for _, size := range []int{1, 99, 100, 101, 300} {
		content := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(content)
		var want [][]byte
		for part := range slices.Chunk(content, 100) {
			sum := md5.Sum(part)
			want = append(want, sum[:])
		}
		for _, step := range []int{1, 7, 100, 1000} {
			splitter := NewSplitter(100, md5.New)
			for chunk := range slices.Chunk(content, step) {
				_, _ = splitter.Write(chunk)
			}
			if !slices.EqualFunc(splitter.Sums(), want, bytes.Equal) {
				t.Errorf("%d bytes, written %d at a time, give other sums", size, step)
			}
		}
	}
}
