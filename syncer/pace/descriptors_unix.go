//go:build unix

package pace

import "syscall"

// DescriptorLimit is how many files and sockets the process may have open. Go has raised it as far as it can.
func DescriptorLimit() int {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return 1024
	}
	return int(min(limit.Cur, 1<<20))
}
