package job

import (
	"context"
	"errors"
	"fmt"

	"sync-agent/state/entry"
)

// CheckSource is Source.Check for a command that runs no engine to word the error.
func (w *Wiring) CheckSource(ctx context.Context) error {
	err := w.Source.Check(ctx)
	switch {
	case err == nil || w.Tree == nil:
		return err
	case errors.Is(err, entry.ErrAbsent):
		return entry.Refusal(fmt.Sprintf("the source %s is not there, or is not a directory", w.Tree.Root), "check the path, or mount it")
	}
	return fmt.Errorf("the source %s: %w", w.Tree.Root, err)
}
