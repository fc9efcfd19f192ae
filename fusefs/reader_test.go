package fusefs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

const (
	mib        = 1 << 20
	testMemory = 16 * mib
)

func (b *fakeBucket) reader(t *testing.T) *Reader {
	return NewReader(t.Context(), b, b.index(t), testMemory)
}

func (b *fakeBucket) node(key entry.Key) *Node {
	object := b.object(key)
	return new(nodeOf(&object, object.Modified))
}

func wantRead(t *testing.T, file *File, offset int64, size int) {
	t.Helper()
	got := make([]byte, size)
	n, err := file.ReadAt(got, offset)
	want := int(max(0, min(int64(size), file.node.Size-offset)))
	if err != nil || !bytes.Equal(got[:n], contentAt(offset, want)) {
		t.Errorf("%d bytes at %d: got %d, which are not the file's, and %v", size, offset, n, err)
	}
}

func TestASequentialReadIsParallelAndFetchesEachByteOnce(t *testing.T) {
	t.Parallel()
	const size = 24*mib + 5
	const holdFrom = 8 * mib // from here on, no request is answered until three are under way
	bucket := newFakeBucket(map[entry.Key]int64{"file": size})
	var held atomic.Int32
	together := make(chan struct{})
	bucket.before = func(_ context.Context, _ entry.Key, offset int64) error {
		if offset >= holdFrom {
			if held.Add(1) == 3 {
				close(together)
			}
			<-together
		}
		return nil
	}
	file := bucket.reader(t).Open(bucket.node("file"))
	for offset := int64(0); offset < size; offset += minPiece {
		wantRead(t, file, offset, minPiece)
	}
	file.Close()
	if bucket.bytes != size || bucket.reads["file"] > 30 {
		t.Errorf("%d requests fetched %d bytes of %d", bucket.reads["file"], bucket.bytes, size)
	}
}

func TestRandomReadsFetchNoMore(t *testing.T) {
	t.Parallel()
	const (
		size  = 1 << 30
		reads = 200
		each  = 16 << 10
	)
	bucket := newFakeBucket(map[entry.Key]int64{"file": size})
	file := bucket.reader(t).Open(bucket.node("file"))
	random := rand.New(rand.NewPCG(1, 1))
	for range reads {
		wantRead(t, file, random.Int64N(size-each), each)
	}
	file.Close()
	if bucket.bytes != reads*each {
		t.Errorf("fetched %d bytes for %d", bucket.bytes, reads*each)
	}
}

func TestAnyReadsGiveTheFilesBytesAndTheBudgetBack(t *testing.T) {
	t.Parallel()
	const size = 12*mib + 3
	bucket := newFakeBucket(map[entry.Key]int64{"file": size})
	reader := bucket.reader(t)
	files := []*File{reader.Open(bucket.node("file")), reader.Open(bucket.node("file"))}
	var readers sync.WaitGroup
	for seed := range uint64(6) {
		readers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 2))
			var offset int64
			for range 60 {
				if random.IntN(20) == 0 {
					offset = random.Int64N(size + mib)
				}
				length := 1 + random.IntN(2*minPiece)
				wantRead(t, files[seed%2], offset, length)
				offset += int64(length)
			}
		})
	}
	readers.Wait()
	files[0].Close()
	files[1].Close()
	if !reader.budget.TryReserve(testMemory) {
		t.Fatal("some of the budget was not given back")
	}
	// With none of it free, reads still go through.
	for offset := int64(0); offset < mib; offset += minPiece {
		wantRead(t, files[0], offset, minPiece)
	}
	files[0].Close()
}

func TestAFailedFetchIsAnErrorAndIsNotKept(t *testing.T) {
	t.Parallel()
	bucket := newFakeBucket(map[entry.Key]int64{"file": 4 * mib})
	var mended atomic.Bool
	bucket.before = func(_ context.Context, _ entry.Key, offset int64) error {
		if offset >= mib && !mended.Load() {
			return store.ErrPrecondition
		}
		return nil
	}
	file := bucket.reader(t).Open(bucket.node("file"))
	defer file.Close()
	var offset int64
	buffer := make([]byte, minPiece)
	for {
		n, err := file.ReadAt(buffer, offset)
		if errors.Is(err, store.ErrPrecondition) {
			break
		}
		if n < minPiece {
			t.Fatalf("at %d: %d bytes and %v", offset, n, err)
		}
		offset += minPiece
	}
	mended.Store(true)
	wantRead(t, file, offset, minPiece)
}

func smallFiles() (*fakeBucket, func(int) entry.Key) {
	key := func(i int) entry.Key { return entry.Key(fmt.Sprintf("dir/f%03d", i)) }
	sizes := map[entry.Key]int64{}
	for i := range 200 {
		sizes[key(i)] = 100
	}
	return newFakeBucket(sizes), key
}

func TestSmallFilesReadInTurnAreFetchedAhead(t *testing.T) {
	t.Parallel()
	bucket, key := smallFiles()
	reader := bucket.reader(t)
	for i := range 200 {
		if i >= 2 {
			fetched := func() bool { return bucket.reads[key(i)] > 0 }
			bucket.await(t, fmt.Sprint(key(i), " is fetched before it is opened"), fetched)
		}
		file := reader.Open(bucket.node(key(i)))
		wantRead(t, file, 0, 4096)
		file.Close()
	}
	if bucket.bytes != 200*100 {
		t.Errorf("fetched %d bytes", bucket.bytes)
	}
}

func TestScatteredSmallFilesAreNotFetchedAhead(t *testing.T) {
	t.Parallel()
	bucket, key := smallFiles()
	reader := bucket.reader(t)
	reader.prefetcher.extend(&sequence{}, entry.Path(key(10)), entry.Path(key(50)), maxDepth)
	if n := len(reader.prefetcher.fetched); n > 0 {
		t.Errorf("%d files are fetched ahead", n)
	}
}
