package transfer

import (
	"context"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
)

// A file that has grown may have been appended to, or written anew. What was read after
// its length was taken cannot tell the two apart, and in the second case is a fragment.
// So growth is let pass only for bytes that were read before it.

// pinRounds is enough for a reader to catch up with a writer, but for the last instant.
const pinRounds = 8

// pin reads a restless file to its end, and makes the version found there the one to send.
func (m *move) pin(ctx context.Context) error {
	digester := newDigester()
	for read, round := int64(0), 1; ; round++ {
		if err := stream(ctx, m.Content, read, m.Size-read, digester); err != nil {
			return err
		}
		now, err := m.Current()
		if err != nil {
			return err
		}
		if now.Size <= m.Size || round == pinRounds {
			m.pinned = new(digestOf(digester))
			return m.outlast(ctx)
		}
		read, now.Path, now.Xattrs = m.Size, m.Path, m.Xattrs
		m.Entry = now
	}
}

// outlast is for a file caught in the midst of writing. If it is being written anew
// again and again, these bytes are a fragment, and will be gone in a moment.
func (m *move) outlast(ctx context.Context) error {
	if !m.Unsure(time.Now()) {
		return nil
	}
	return pace.Sleep(ctx, m.Moment)
}

// mayGrow is false of an empty file, which is what each rewrite begins with.
func (m *move) mayGrow() bool { return m.Size > 0 && (m.pinned != nil || m.Upload != nil) }

// keptLength is called after each part is read, so that an upload need not be given
// up for growth that comes later, and is given up early for any other.
func (m *move) keptLength() error {
	now, err := m.Current()
	if err == nil && m.pinned == nil && now.Size != m.Size {
		return entry.ErrChanged
	}
	return err
}
