package urls

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"slices"
	"syscall"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/socket"
)

const maxRedirects = 10

// web makes requests, and keeps a public server from steering them into the
// network that the agent runs in. It follows redirects itself: http.Client would
// put a signed URL into its errors, and into the Referer for the next host.
type web struct {
	endpoint *pace.Endpoint
	private  func(netip.AddrPort) bool
	lookUp   func(ctx context.Context, network, host string) ([]netip.Addr, error)
	// Each has its own connections, so that none made for a listed URL serves a redirect.
	free, guarded *http.Transport
}

var errPrivate = entry.Refusal("a public host redirects it to a private or link-local address", "if that address is meant, list it itself")

func newWeb(endpoint *pace.Endpoint, private func(netip.AddrPort) bool) *web {
	guard := socket.Dialer()
	// This sees the address after every look-up, so no answer of a name server gets round it.
	guard.Control = func(_, address string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(address); err != nil || private(to) {
			return errPrivate
		}
		return nil
	}
	return &web{
		endpoint: endpoint, private: private, lookUp: net.DefaultResolver.LookupNetIP,
		free: socket.Transport(endpoint, socket.Dialer().DialContext, nil), guarded: socket.Transport(endpoint, guard.DialContext, nil),
	}
}

func (w *web) close() {
	w.free.CloseIdleConnections()
	w.guarded.CloseIdleConnections()
}

var (
	// Besides what netip knows: "this network", carriers' space, where one cloud has
	// its metadata, protocol assignments, test labs, site-local and local NAT64.
	notPublic = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"), netip.MustParsePrefix("fec0::/10"), netip.MustParsePrefix("64:ff9b:1::/48"),
	}
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
)

func isPrivate(to netip.AddrPort) bool {
	address := to.Addr().WithZone("").Unmap()
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return !address.IsGlobalUnicast() || address.IsPrivate() ||
		slices.ContainsFunc(notPublic, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}

// get hands the reply at the end of the redirects to use, and tries again after a passing fault.
func (w *web) get(ctx context.Context, u *url.URL, header http.Header, size int64, use func(*http.Response) error) error {
	err := w.endpoint.Do(ctx, size, func() error {
		reply, err := w.follow(ctx, u, header)
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		return use(reply)
	})
	if err != nil {
		return fmt.Errorf("get %s: %w", shown(u), err)
	}
	return nil
}

func (w *web) follow(ctx context.Context, u *url.URL, header http.Header) (*http.Response, error) {
	public := false
	for range maxRedirects + 1 {
		request := &http.Request{Method: http.MethodGet, URL: u, Header: header.Clone()}
		request.Header.Set("User-Agent", "sync-agent")
		request.Header.Set("Accept-Encoding", "identity")
		if u.User != nil {
			password, _ := u.User.Password()
			request.SetBasicAuth(u.User.Username(), password)
		}
		reply, err := w.hop(ctx, request, &public)
		if err != nil {
			return nil, networkFailure(err)
		}
		if reply.StatusCode/100 != 3 || reply.Header.Get("Location") == "" {
			return reply, nil
		}
		reply.Body.Close()
		next, err := reply.Location()
		switch {
		case err != nil || next.Scheme != "https" && next.Scheme != "http":
			return nil, entry.Refusal("it redirects to something other than an http or https URL", "check the URL")
		case u.Scheme == "https" && next.Scheme == "http":
			return nil, entry.Refusal("it redirects from https to http", "if that is meant, list the http URL itself")
		case next.User == nil && next.Scheme == u.Scheme && next.Host == u.Host:
			next.User = u.User
		}
		u = next
	}
	return nil, entry.Refusal(fmt.Sprintf("it redirects more than %d times", maxRedirects), "check the URL")
}

// hop makes one request. Public says whether a public host has had a say in where it goes.
func (w *web) hop(ctx context.Context, request *http.Request, public *bool) (*http.Response, error) {
	if proxy, _ := w.free.Proxy(request); proxy != nil { // the request reports a bad proxy
		// The proxy dials, so our own look-up is all there is to judge by.
		addresses, _ := w.lookUp(ctx, "ip", request.URL.Hostname()) // often only the proxy can resolve public names
		private := slices.ContainsFunc(addresses, func(address netip.Addr) bool { return w.private(netip.AddrPortFrom(address, 0)) })
		if *public && private {
			return nil, errPrivate
		}
		*public = !private
		return w.free.RoundTrip(request.WithContext(ctx))
	}
	if *public {
		return w.guarded.RoundTrip(request.WithContext(ctx))
	}
	return w.free.RoundTrip(request.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(got httptrace.GotConnInfo) {
			peer, err := netip.ParseAddrPort(got.Conn.RemoteAddr().String())
			*public = err != nil || !w.private(peer)
		},
	})))
}

// networkFailure is never of class ThisEndpoint: a list may have many hosts, and
// a dead one must not hold up the others.
func networkFailure(err error) error {
	if failure, ok := errors.AsType[*entry.Failure](err); ok {
		return failure
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return entry.WithCure(err, "check the host's name, or point SSL_CERT_FILE at its CA's certificate")
	}
	if lookUp, ok := errors.AsType[*net.DNSError](err); ok && lookUp.IsNotFound {
		return entry.WithCure(err, "check the host's name")
	}
	return &entry.Failure{Class: entry.Transient, Err: err, Cure: "check the server and the network, and run again"}
}

// refusal is for a reply that is not the file. Its own words are left out, as they may repeat the URL.
func refusal(reply *http.Response) error {
	failure := &entry.Failure{
		Err:  fmt.Errorf("the server answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode)),
		Cure: "mend or remove the line; a key goes after a tab",
	}
	switch status := reply.StatusCode; {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		failure.Cure = "check that the URL may be read, and that its signature has not expired"
	case status == http.StatusTooManyRequests:
		failure.Class, failure.Cure = entry.Throttled, "try again later, or set requestsPerSecond"
	case status == http.StatusRequestTimeout, status >= http.StatusInternalServerError:
		failure.Class, failure.Cure = entry.Transient, "try again later"
	}
	return failure
}
