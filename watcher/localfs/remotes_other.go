//go:build !linux

package localfs

import "os"

// Remote mounts are known only from Linux's mount table.

func remotes() remoteTable { return remoteTable{} }

func isCachedDir(*os.File, string) bool { return false }

func awaitAnswer(*os.File) {}

func LeaveHungFilesBehind() {}
