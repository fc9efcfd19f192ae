package store

import (
	"context"
	"time"

	"sync-agent/state/entry"
)

// BatchDeleter deletes many objects with two requests: a listing stands in for a look at each.
// It is only a shortcut. Whatever it leaves is for Head and Delete, which also tell why.
// So it returns only the errors that end a run.
type BatchDeleter interface {
	// Takes reports whether listings and batches are sure to take the key for no other.
	Takes(key entry.Key) bool
	// ListAmong lists one page, from the first of the sorted keys on. It returns nil if it is refused.
	ListAmong(ctx context.Context, keys []entry.Key) (*Listing, error)
	// DeleteListed returns those of the keys that the server says it has deleted.
	// If the listing is no longer fresh, it lists again and leaves what has changed.
	DeleteListed(ctx context.Context, listing *Listing, keys []entry.Key) (deleted []entry.Key, err error)
}

// Listing is what one page has shown of some keys.
type Listing struct {
	// Keys are those that it has reached, of the ones asked for. It has at least the first.
	Keys []entry.Key
	// Objects has those of them that are there.
	Objects map[entry.Key]entry.Object
	// Received is by this machine's clock.
	Received time.Time
	// ClockAhead is by how much the server's clock was ahead then, to about a second.
	ClockAhead time.Duration
}
