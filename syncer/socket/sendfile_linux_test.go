package socket

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"sync-agent/syncer/pace"
)

// countingConn counts what is written from memory.
type countingConn struct {
	*net.TCPConn
	writes, bytes *atomic.Int64
}

func (c countingConn) Write(p []byte) (int, error) {
	c.writes.Add(1)
	c.bytes.Add(int64(len(p)))
	return c.TCPConn.Write(p)
}

func TestAPartLeavesByTheKernelOrInFewWrites(t *testing.T) {
	const offset, size = 1000, 4 << 20
	content := make([]byte, offset+size+1000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	for name, start := range map[string]func(http.Handler) *httptest.Server{
		"http":  httptest.NewServer,
		"https": httptest.NewTLSServer,
	} {
		t.Run(name, func(t *testing.T) {
			server := start(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				body, err := io.ReadAll(r.Body)
				if err != nil || !bytes.Equal(body, content[offset:offset+size]) {
					t.Errorf("%d other bytes arrived, %v", len(body), err)
				}
			}))
			defer server.Close()
			var writes, copied atomic.Int64
			dial := func(ctx context.Context, network, address string) (net.Conn, error) {
				raw, err := Dialer().DialContext(ctx, network, address)
				if err != nil {
					return nil, err
				}
				return countingConn{raw.(*net.TCPConn), &writes, &copied}, nil
			}
			trusting := server.Client().Transport.(*http.Transport).TLSClientConfig
			transport := Transport(pace.NewEndpoint(pace.Options{}), dial, trusting)
			defer transport.CloseIdleConnections()
			file, err := os.Open(path)
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			request, _ := http.NewRequest(http.MethodPut, server.URL, RequestBody(io.NewSectionReader(file, offset, size)))
			request.ContentLength = size
			reply, err := transport.RoundTrip(request)
			if err != nil {
				t.Fatal(err)
			}
			reply.Body.Close()
			bypassedKernel := name == "http" && copied.Load() > 64<<10
			if bypassedKernel || writes.Load() > 64 {
				t.Errorf("%d bytes left from memory, in %d writes", copied.Load(), writes.Load())
			}
		})
	}
}
