package fusefs

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
)

const (
	checkedPartSize = 100_000
	checkedSize     = 2*checkedPartSize + 5
	checkedRead     = 1024 // which does not divide a part, and gives it more reads than maxSpans
)

func recordsOf(content []byte) map[string]*entry.Record {
	file := entry.Entry{Size: int64(len(content))}
	inParts := &entry.Record{Entry: file, PartSize: checkedPartSize}
	for part := range slices.Chunk(content, checkedPartSize) {
		inParts.Parts = append(inParts.Parts, hashing.DigestBytes(part))
	}
	crc := hashing.NewChecksummer(entry.CRC64NVME)
	crc.Write(content)
	return map[string]*entry.Record{
		"digests of parts": inParts,
		"one digest":       {Entry: file, Parts: []entry.Digest{hashing.DigestBytes(content)}},
		"a checksum":       {Entry: file, Checksum: entry.Checksum{Algorithm: entry.CRC64NVME, Sum: crc.Sum(nil)}},
	}
}

func readOrders() map[string][]int {
	var forwards []int
	for offset := 0; offset < checkedSize; offset += checkedRead {
		forwards = append(forwards, offset)
	}
	backwards := slices.Clone(forwards)
	slices.Reverse(backwards)
	shuffled := slices.Clone(forwards)
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	return map[string][]int{"forwards": forwards, "backwards": backwards, "shuffled": shuffled}
}

// failedReads returns the offsets of those that the verifier refuses.
func failedReads(v *verifier, served []byte, offsets []int) (failed []int) {
	for _, offset := range offsets {
		if v.check(served[offset:min(offset+checkedRead, len(served))], int64(offset), bytes.NewReader(served)) != nil {
			failed = append(failed, offset)
		}
	}
	return failed
}

func TestDamageFailsAReadInAnyOrder(t *testing.T) {
	t.Parallel()
	content := contentAt(0, checkedSize)
	for known, record := range recordsOf(content) {
		for order, offsets := range readOrders() {
			v := newVerifier(record)
			if failed := failedReads(v, content, offsets); failed != nil || !v.allPassed() {
				t.Errorf("%s, %s: the right bytes failed at %v, or did not all pass", known, order, failed)
			}
			for _, at := range []int{0, checkedPartSize - 1, checkedPartSize, checkedSize - 1} {
				damaged := slices.Clone(content)
				damaged[at]++
				v := newVerifier(record)
				failed := failedReads(v, damaged, offsets)
				// The kernel tries a failed read again.
				if failed == nil || !slices.Equal(failedReads(v, damaged, failed), failed) || v.allPassed() {
					t.Errorf("%s, %s: damage at %d failed the reads at %v, and not for good", known, order, at, failed)
				}
			}
		}
	}
}

func TestAPartThatIsReadAnewIsCheckedAnew(t *testing.T) {
	t.Parallel()
	content := contentAt(0, checkedSize)
	v := newVerifier(recordsOf(content)["one digest"])
	forwards := readOrders()["forwards"]
	if failedReads(v, content, forwards) != nil || failedReads(v, contentAt(1, checkedSize), forwards) == nil {
		t.Error("the first reading failed, or the second did not")
	}
}

func TestDigestsThatDoNotFitTheSizeAreIgnored(t *testing.T) {
	t.Parallel()
	content := contentAt(0, checkedSize)
	record := recordsOf(content)["digests of parts"]
	record.Parts = record.Parts[1:]
	if failed := failedReads(newVerifier(record), content, readOrders()["forwards"]); failed != nil {
		t.Errorf("the reads at %v failed", failed)
	}
}
