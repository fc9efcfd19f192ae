package socket

import (
	"cmp"
	"errors"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// sendChunk is how much goes between two moves of the deadline.
const sendChunk = 2 << 20

// sendFile has the kernel send a body that is a section of a file, which spares two
// copies of every byte. What it has not sent is left in body. The standard library
// does this only from a file's own offset, which parts in parallel cannot share.
func (c *conn) sendFile(body io.Reader) (sent int64, err error) {
	limited, _ := body.(*io.LimitedReader)
	tcp, plain := c.Conn.(syscall.Conn)
	if limited == nil || !plain || len(c.endpoint.Meters) > 0 {
		return 0, nil
	}
	section, ok := limited.R.(sectionBody)
	if !ok {
		return 0, nil
	}
	outer, start, _ := section.Outer()
	file, _ := outer.(*os.File)
	if file == nil {
		return 0, nil
	}
	to, toErr := tcp.SyscallConn()
	from, fromErr := file.SyscallConn()
	position, seekErr := section.Seek(0, io.SeekCurrent)
	if err := cmp.Or(toErr, fromErr, seekErr); err != nil {
		return 0, err
	}
	offset := start + position
	for n := 1; n > 0 && sent < limited.N && err == nil; sent += int64(max(n, 0)) {
		c.sending()
		n = 0
		err = to.Write(func(socketFD uintptr) bool {
			var sendErr error
			_ = from.Control(func(fileFD uintptr) { // a closed file sends nothing
				n, sendErr = unix.Sendfile(int(socketFD), int(fileFD), &offset, int(min(limited.N-sent, sendChunk)))
			})
			// After any other error, ordinary reads and writes take over and say what is wrong.
			return !errors.Is(sendErr, unix.EAGAIN)
		})
	}
	limited.N -= sent
	_, seekErr = section.Seek(sent, io.SeekCurrent)
	return sent, cmp.Or(err, seekErr)
}
