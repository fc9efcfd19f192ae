//go:build !linux

package fusefs

import (
	"context"

	"sync-agent/state/entry"
)

// Serve is refused here.
func Serve(context.Context, Options, func()) error {
	return entry.Refusal("the view can be mounted only on Linux", "mount it there, or copy the files back with agent sync --once")
}
