//go:build !linux

package localfs

import "os"

// These are optimisations that only Linux has calls for.

func punchHole(*os.File, int64, int64) bool  { return false }
func writeBack(*os.File, int64, int64) error { return nil }
func syncFileSystem(*os.File) bool           { return false }
func writeError(*os.File) error              { return nil }
