//go:build !linux

package localfs

import "os"

func isCold(*os.File, int64) bool { return false }

func uncache(*os.File, int64, int64) {}
