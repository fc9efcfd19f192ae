package pace

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// SmallestBudget holds one part, or a chunk of each side of a comparison.
const SmallestBudget = 8 << 20

// Budget bounds the bytes that are held in memory on their way through.
type Budget struct {
	total int64
	free  *semaphore.Weighted
}

func NewBudget(total int64) *Budget { return &Budget{total: total, free: semaphore.NewWeighted(total)} }

// Fits reports whether size bytes can be held with room for a few others. A small part is held even
// if it must go alone, since that is better than fetching it twice.
func (b *Budget) Fits(size int64) bool { return size <= max(b.total/4, min(b.total, SmallestBudget)) }

// Reserve waits until size bytes, which must fit, may be held.
func (b *Budget) Reserve(ctx context.Context, size int64) error { return b.free.Acquire(ctx, size) }

// TryReserve is Reserve for bytes that can be done without.
func (b *Budget) TryReserve(size int64) bool { return b.free.TryAcquire(size) }

func (b *Budget) Release(size int64) { b.free.Release(size) }
