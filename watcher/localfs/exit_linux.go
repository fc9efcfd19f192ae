package localfs

import (
	"os"
	"runtime"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// LeaveHungFilesBehind is called just before the process exits. An exit closes every file, and for
// one on FUSE the kernel then waits for the server, past any signal. So a child is made that shares
// the table of descriptors and outlives this process. It does that waiting, and nothing else.
func LeaveHungFilesBehind() {
	others, anyOnFUSE := descriptorsOffFUSE()
	if !anyOnFUSE || runtime.GOARCH == "s390x" { // whose clone takes its arguments in another order
		return
	}
	// The child has no Go runtime, so no signal handler may run in it.
	runtime.LockOSThread()
	var all unix.Sigset_t
	for i := range all.Val {
		all.Val[i] = ^all.Val[i]
	}
	if unix.PthreadSigmask(unix.SIG_SETMASK, &all, nil) == nil {
		cloneHolder(uintptr(os.Getpid()), others, &unix.Timespec{Nsec: 2_000_000})
	}
}

// cloneHolder's child first closes the others, so that no pipe, port or lock stays taken.
//
//go:nosplit
//go:norace
func cloneHolder(parent uintptr, others []uintptr, pause *unix.Timespec) {
	child, _, errno := syscall.RawSyscall6(unix.SYS_CLONE, unix.CLONE_FILES|uintptr(unix.SIGCHLD), 0, 0, 0, 0, 0)
	if errno != 0 || child != 0 {
		return
	}
	for {
		if now, _, _ := syscall.RawSyscall6(unix.SYS_GETPPID, 0, 0, 0, 0, 0, 0); now != parent {
			break
		}
		_, _, _ = syscall.RawSyscall6(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(pause)), 0, 0, 0, 0, 0)
	}
	for _, fd := range others {
		_, _, _ = syscall.RawSyscall6(unix.SYS_CLOSE, fd, 0, 0, 0, 0, 0)
	}
	_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, 0, 0, 0, 0, 0, 0)
}

func descriptorsOffFUSE() (others []uintptr, anyOnFUSE bool) {
	const folder = "/proc/self/fd/"
	open, _ := os.ReadDir(folder) // without /proc, no mount is known either
	for _, descriptor := range open {
		target, _ := os.Readlink(folder + descriptor.Name())
		if RemoteAt(target).isFUSE() {
			anyOnFUSE = true
		} else if fd, err := strconv.Atoi(descriptor.Name()); err == nil {
			others = append(others, uintptr(fd))
		}
	}
	return others, anyOnFUSE
}
