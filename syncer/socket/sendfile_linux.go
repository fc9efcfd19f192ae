package socket

import (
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
	limited, isLimited := body.(*io.LimitedReader)
	socket, isSocket := c.Conn.(syscall.Conn)
	if !isLimited || !isSocket || c.isMetered() {
		return 0, nil
	}
	section, isSection := limited.R.(sectionBody)
	if !isSection {
		return 0, nil
	}
	outer, start, _ := section.Outer()
	file, isFile := outer.(*os.File)
	if !isFile {
		return 0, nil
	}
	position, err := section.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0, err
	}
	sent, err = c.sendRange(socket, file, start+position, limited.N)
	if err != nil {
		return sent, err
	}
	limited.N -= sent
	_, err = section.Seek(sent, io.SeekCurrent)
	return sent, err
}

// sendRange stops without an error where the kernel can send no more.
// Ordinary reads and writes then take over, and say what is wrong.
func (c *conn) sendRange(socket syscall.Conn, file *os.File, offset, size int64) (sent int64, err error) {
	to, err := socket.SyscallConn()
	if err != nil {
		return 0, err
	}
	from, err := file.SyscallConn()
	if err != nil {
		return 0, err
	}
	for sent < size {
		c.beforeSending()
		var n int
		err := to.Write(func(socketFD uintptr) (done bool) {
			var sendErr error
			_ = from.Control(func(fileFD uintptr) { // a closed file sends nothing
				n, sendErr = unix.Sendfile(int(socketFD), int(fileFD), &offset, int(min(size-sent, sendChunk)))
			})
			return !errors.Is(sendErr, unix.EAGAIN)
		})
		if err != nil || n <= 0 {
			return sent, err
		}
		sent += int64(n)
	}
	return sent, nil
}
