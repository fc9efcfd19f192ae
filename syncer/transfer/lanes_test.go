package transfer

import (
	"bytes"
	"crypto/md5"
	"testing"
)

// A lane is given back unused whenever the read of a part fails.
func TestALaneThatWasGivenBackUnusedStillHashes(t *testing.T) {
	part := make([]byte, 3072)
	want := md5.Sum(part)
	for unused := range 8 {
		for range unused {
			md5Lanes().giveBack(md5Lanes().take())
		}
		lane := md5Lanes().take()
		lane.Write(part)
		if got := lane.Sum(nil); !bytes.Equal(got, want[:]) {
			t.Fatalf("after %d unused turns the sum is %x, want %x", unused, got, want)
		}
		md5Lanes().giveBack(lane)
	}
}
