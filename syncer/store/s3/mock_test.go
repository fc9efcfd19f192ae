package s3

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/socket"
)

func TestMain(m *testing.M) {
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if strings.HasPrefix(name, "AWS_") || strings.HasSuffix(strings.ToUpper(name), "_PROXY") {
			os.Unsetenv(name) //nolint:errcheck // it is set
		}
	}
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED":   "true",
		"AWS_CONFIG_FILE":             os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		os.Setenv(name, value) //nolint:errcheck // the names are valid
	}
	m.Run()
}

// mockOptions leads every host name to the address.
func mockOptions(remote Remote, address string) Options {
	remote.AccessKeyID = "id"
	remote.SecretAccessKey = "secret"
	return Options{
		Remote: remote, Bucket: "bucket", Pace: pace.NewEndpoint(pace.Options{}),
		Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return socket.Dialer().DialContext(ctx, network, address)
		},
	}
}

// mockBucket is served by the handler, one request at a time.
func mockBucket(t *testing.T, provider string, handler http.HandlerFunc, edits ...func(*Options)) *Bucket {
	t.Helper()
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		w.Header().Set("Etag", quoted(otherETag))
		w.Header().Set("X-Amz-Request-Id", "1")
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	remote := Remote{Provider: provider, Endpoint: "http://s3.test", Addressing: VirtualHosts}
	opts := mockOptions(remote, server.Listener.Addr().String())
	for _, edit := range edits {
		edit(&opts)
	}
	b, err := Open(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
}

func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", texts)
	}
	for _, text := range texts {
		if !strings.Contains(entry.Explain(err), text) {
			t.Errorf("%q lacks %q", entry.Explain(err), text)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(entry.Explain(err))
	}
}
