package reconcile

import (
	"context"

	"sync-agent/syncer/events"
	"sync-agent/syncer/store"
)

// watchedBytes count each read as an advance, since a large file may be hashed for hours before any of it is sent.
type watchedBytes struct {
	store.Bytes
	activity *events.Activity
}

func (w watchedBytes) ReadAt(ctx context.Context, p []byte, offset int64) error {
	err := w.Bytes.ReadAt(ctx, p, offset)
	if err == nil {
		w.activity.Advance()
	}
	return err
}

// advance takes bytes that the destination has acknowledged.
func (u *update) advance(bytes int64, sent bool) {
	u.task.Activity.Advance()
	u.flight.Advance(bytes, sent)
}
