package s3server

import (
	"errors"
	"fmt"
	"strconv"

	"golang.org/x/sys/unix"
)

// reservation is loopback ports that are bound, with nobody listening. The kernel gives them to no one who
// asks for any free port, yet lets a server listen on them. Otherwise a server that is slow to start could
// find another on its port, and be taken for ready by that one's answers.
type reservation struct {
	ports   []string
	sockets []int
}

func reservePorts(n int) (*reservation, error) {
	r := new(reservation)
	for range n {
		if err := r.add(); err != nil {
			r.release()
			return nil, fmt.Errorf("find a free port: %w", err)
		}
	}
	return r, nil
}

func (r *reservation) add() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	r.sockets = append(r.sockets, socket)
	bindErr := unix.Bind(socket, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}})
	shareErr := unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	address, nameErr := unix.Getsockname(socket)
	if err := errors.Join(bindErr, shareErr, nameErr); err != nil {
		return err
	}
	r.ports = append(r.ports, strconv.Itoa(address.(*unix.SockaddrInet4).Port))
	return nil
}

func (r *reservation) release() {
	for _, socket := range r.sockets {
		_ = unix.Close(socket) // nothing was written to it
	}
}

// FreePorts are on the loopback address.
func FreePorts(n int) ([]string, error) {
	reserved, err := reservePorts(n)
	if err != nil {
		return nil, err
	}
	reserved.release()
	return reserved.ports, nil
}
