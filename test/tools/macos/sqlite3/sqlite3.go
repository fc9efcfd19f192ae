// Package sqlite3 declares what the agent names of the real driver, whose error
// types exist only with cgo. It is for type checks, and no binary made with it is kept.
package sqlite3

import "syscall"

type ErrNo int

const (
	ErrBusy    ErrNo = 5
	ErrCorrupt ErrNo = 11
	ErrFull    ErrNo = 13
	ErrNotADB  ErrNo = 26
)

type Error struct {
	error
	Code        ErrNo
	SystemErrno syscall.Errno
}

type SQLiteConn struct{}

func (*SQLiteConn) Backup(string, *SQLiteConn, string) (*SQLiteBackup, error) { return nil, nil }

type SQLiteBackup struct{}

func (*SQLiteBackup) Step(int) (bool, error) { return false, nil }
func (*SQLiteBackup) Finish() error          { return nil }
