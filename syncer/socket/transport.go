// Package socket makes an endpoint's connections: metered, cut when they stall, and cheap to send files on.
package socket

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"time"

	"sync-agent/syncer/pace"
)

// DialFunc opens a connection, as net.Dialer.DialContext does.
type DialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// Dialer is the dialer that a Transport should start from.
func Dialer() *net.Dialer { return &net.Dialer{Timeout: 8 * time.Second, KeepAlive: 30 * time.Second} }

// Transport makes connections that obey the endpoint's meters and are cut when they
// stall. It speaks HTTP/1.1 only: parallel connections beat one multiplexed one.
func Transport(endpoint *pace.Endpoint, dial DialFunc, tlsConfig *tls.Config) *http.Transport {
	connect := func(ctx context.Context, network, address string) (net.Conn, error) {
		raw, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return newConn(raw, endpoint), nil
	}
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		TLSClientConfig:        tlsConfig,
		TLSHandshakeTimeout:    handshakeTimeout,
		MaxIdleConnsPerHost:    endpoint.MaxInFlight(),
		IdleConnTimeout:        15 * time.Second, // under the 20 s after which S3 hangs up
		ExpectContinueTimeout:  time.Second,
		MaxResponseHeaderBytes: 1 << 20,
		WriteBufferSize:        8 << 10, // a small file and its headers leave in one write
		DisableCompression:     true,    // stored bytes are never recoded
		DialContext:            connect,
		DialTLSContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			raw, err := connect(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return dialTLS(ctx, raw, address, tlsConfig)
		},
	}
}
