package transfer

import (
	"bytes"
	"errors"
	"hash/crc64"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/store"
)

func seededBytes(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return content
}

func TestPartsCRCsJoinToThatOfTheWhole(t *testing.T) {
	nvme := crc64.MakeTable(0x9a6c9329ac4bc9b5)
	dice := rand.New(rand.NewPCG(1, 2))
	content := seededBytes(1 << 16)
	for range 100 {
		whole := content[:1+dice.IntN(len(content))]
		upload := &entry.Upload{Algorithm: entry.CRC64NVME}
		for part := range slices.Chunk(whole, 100+dice.IntN(len(whole))) {
			hasher := hashing.NewChecksummer(entry.CRC64NVME)
			hasher.Write(part)
			upload.Parts = append(upload.Parts, entry.Part{Size: int64(len(part)), Checksum: entry.Checksum{Sum: hasher.Sum(nil)}})
		}
		want := crc64.New(nvme)
		want.Write(whole)
		if got := wholeChecksum(upload).Sum; !bytes.Equal(got, want.Sum(nil)) {
			t.Fatalf("%d bytes in %d parts give %x, want %x", len(whole), len(upload.Parts), got, want.Sum(nil))
		}
	}
}

func TestPartSizesKeepToTheProvidersLimits(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		limits := store.Limits{
			MinPartSize: 5 * hashing.MiB,
			MaxPartSize: []int64{1 << 30, 5 << 30}[dice.IntN(2)],
			MaxParts:    []int{1000, 10_000}[dice.IntN(2)],
		}
		settings := Settings{
			PartSize:  []int64{0, 5 * hashing.MiB, 5 << 30}[dice.IntN(3)],
			Threshold: []int64{0, 1, 1 << 50}[dice.IntN(3)],
		}
		size := limits.MaxPartSize*int64(limits.MaxParts)>>dice.IntN(30) - dice.Int64N(2)
		mover := &Mover{settings: settings, limits: limits}
		part := mover.PartSize(&store.Content{Entry: entry.Entry{Size: size}})
		if part == 0 && size > limits.MaxPartSize ||
			part != 0 && (part < limits.MinPartSize || part > limits.MaxPartSize || part*int64(limits.MaxParts) < size) {
			t.Fatalf("%d bytes go in parts of %d, with %+v and %+v", size, part, settings, limits)
		}
	}
}

func TestABodyThatChangedAfterHashingNeverEnds(t *testing.T) {
	hashed := seededBytes(10_000)
	edited := slices.Clone(hashed)
	edited[0]++
	read := func(content []byte) ([]byte, error) {
		return io.ReadAll(newCheckedReader(bytes.NewReader(content), int64(len(hashed)), hashing.DigestBytes(hashed)))
	}
	if got, err := read(hashed); err != nil || !bytes.Equal(got, hashed) {
		t.Errorf("an unchanged body gives %d bytes and %v", len(got), err)
	}
	if got, err := read(edited); !errors.Is(err, entry.ErrChanged) || len(got) == len(hashed) {
		t.Errorf("a changed body gives %d bytes and %v", len(got), err)
	}
}
