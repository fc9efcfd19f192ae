//go:build !linux

package socket

import "io"

func (c *conn) sendFile(io.Reader) (int64, error) { return 0, nil }
