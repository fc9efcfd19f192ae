package socket

import (
	"context"
	"net"

	"sync-agent/syncer/pace"
)

// Dial is for a protocol other than HTTP. The connection obeys the endpoint's meters, and is cut when it stalls.
func Dial(ctx context.Context, endpoint *pace.Endpoint, network, address string) (net.Conn, error) {
	raw, err := Dialer().DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return newConn(raw, endpoint), nil
}
