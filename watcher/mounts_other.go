//go:build !linux

package watcher

import "context"

// FollowMounts has no mount table to follow here; the checks of volumes and the rescans remain.
func (w *Watcher) FollowMounts(context.Context) {}
