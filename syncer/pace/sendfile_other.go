//go:build !linux

package pace

import "io"

func (c *conn) sendFile(io.Reader) (int64, error) { return 0, nil }
