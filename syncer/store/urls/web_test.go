package urls

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"sync-agent/syncer/pace"
)

// No test here leaves loopback: addresses are only classified, and a port stands in for a private network.

func TestPrivateAddresses(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 0.1.2.3 224.0.0.1 " +
			":: ::1 fe80::1%eth0 fd00::1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1",
		false: "203.0.113.7 172.32.0.1 2001:db8::1 ::ffff:203.0.113.7 64:ff9b::203.0.113.7",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := isPrivate(netip.AddrPortFrom(netip.MustParseAddr(address), 80)); got != want {
				t.Errorf("%s is private: %t", address, got)
			}
		}
	}
}

// redirector redirects to the parameter "to", or else answers with the request's credentials.
func redirector(t *testing.T, hits *atomic.Int64) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hits.Add(1)
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		_, _ = io.WriteString(w, r.Header.Get("Authorization"))
	}))
	t.Cleanup(server.Close)
	return server
}

// via is a URL that leads through each of the redirectors.
func via(hops ...string) string {
	if len(hops) == 1 {
		return hops[0] + "/"
	}
	return hops[0] + "/?to=" + url.QueryEscape(via(hops[1:]...))
}

func TestAPublicHostCannotRedirectToAPrivateAddress(t *testing.T) {
	var outerHits, innerHits atomic.Int64
	outer, inner := redirector(t, &outerHits), redirector(t, &innerHits)
	innerPort := netip.MustParseAddrPort(inner.Listener.Addr().String()).Port()
	w := newWeb(pace.NewEndpoint(pace.Options{}), func(to netip.AddrPort) bool { return to.Port() == innerPort })
	w.direct.Proxy = http.ProxyURL(nil)
	w.guarded.Proxy = nil
	defer w.close()

	// The allowed ones go first, and leave a connection to the private server open.
	for _, c := range []struct {
		address string
		want    error
		reached int64
	}{
		{via(inner.URL, inner.URL), nil, 2},
		{via(inner.URL, outer.URL, outer.URL), nil, 1},
		{via(outer.URL, inner.URL), errPrivate, 0},
		{via(outer.URL, strings.Replace(inner.URL, "127.0.0.1", "localhost", 1)), errPrivate, 0},
		{via(inner.URL, outer.URL, outer.URL, inner.URL), errPrivate, 1},
	} {
		innerHits.Store(0)
		if _, err := w.open(t.Context(), c.address, "key"); !errors.Is(err, c.want) || innerHits.Load() != c.reached {
			t.Errorf("%s: %v, with %d requests to the private server", c.address, err, innerHits.Load())
		}
	}
}

func TestRedirectsThroughAProxyAreJudgedByName(t *testing.T) {
	var hits atomic.Int64
	proxy, _ := url.Parse(redirector(t, &hits).URL) // it answers for every host itself
	w := newWeb(pace.NewEndpoint(pace.Options{}), isPrivate)
	defer w.close()
	w.direct.Proxy = http.ProxyURL(proxy)
	w.lookUp = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		if host == "inner.test" {
			return []netip.Addr{netip.IPv6Loopback()}, nil
		}
		return nil, errors.New("only the proxy knows")
	}
	_, err := w.open(t.Context(), via("http://outer.test", "http://inner.test"), "key")
	if !errors.Is(err, errPrivate) || hits.Load() != 1 {
		t.Errorf("%v, after %d requests", err, hits.Load())
	}
	if _, err := w.open(t.Context(), via("http://inner.test", "http://inner.test", "http://outer.test"), "key"); err != nil {
		t.Error(err)
	}
}

func TestAPasswordStaysWithItsHost(t *testing.T) {
	var hits atomic.Int64
	own, other := redirector(t, &hits), redirector(t, &hits)
	w := newWeb(pace.NewEndpoint(pace.Options{}), isPrivate)
	defer w.close()
	for to, want := range map[string]bool{own.URL: true, other.URL: false} {
		content, err := w.open(t.Context(), via(strings.Replace(own.URL, "//", "//user:word@", 1), to), "key")
		if err != nil {
			t.Fatal(err)
		}
		if sent := content.Size > 0; sent != want {
			t.Errorf("redirected to %s, the password is sent: %t", to, sent)
		}
	}
}
