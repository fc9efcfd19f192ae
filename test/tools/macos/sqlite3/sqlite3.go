// Package sqlite3 declares what the agent names of the real driver, whose error
// types exist only with cgo. It is for type checks, and no binary made with it is kept.
package sqlite3

import "syscall"

type ErrNo int

const (
	ErrCorrupt ErrNo = 11
	ErrFull    ErrNo = 13
	ErrNotADB  ErrNo = 26
)

type Error struct {
	error
	Code        ErrNo
	SystemErrno syscall.Errno
}
