package socket

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"sync-agent/syncer/pace"
)

func TestClosingDoesNotWaitForAServerThatReadsNothing(t *testing.T) {
	server := httptest.NewTLSServer(nil) // for its certificate
	server.Close()
	server.TLS.SessionTicketsDisabled = true
	trusting := server.Client().Transport.(*http.Transport).TLSClientConfig
	trusting.ServerName = "example.com"

	for name, connect := range map[string]func(context.Context, *http.Transport) (net.Conn, error){
		"direct": func(ctx context.Context, transport *http.Transport) (net.Conn, error) {
			return transport.DialTLSContext(ctx, "tcp", "example.com:443")
		},
		"as in a proxy's tunnel": func(ctx context.Context, transport *http.Transport) (net.Conn, error) {
			tunnel, _ := transport.DialContext(ctx, "", "") // dial cannot fail
			secure := tls.Client(tunnel, trusting)
			return secure, secure.HandshakeContext(ctx)
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			ours, theirs := net.Pipe()
			defer theirs.Close()
			go func() { _ = tls.Server(theirs, server.TLS).HandshakeContext(t.Context()) }() // the client tells of a failure
			dial := func(context.Context, string, string) (net.Conn, error) { return ours, nil }
			endpoint := pace.NewEndpoint(pace.Options{StallTimeout: time.Minute})
			secure, err := connect(t.Context(), Transport(endpoint, dial, trusting))
			if err != nil {
				t.Fatal(name, err)
			}
			start := time.Now()
			secure.Close()
			if time.Since(start) > time.Second {
				t.Errorf("%s: closing took %s", name, time.Since(start))
			}
		})
	}
}
