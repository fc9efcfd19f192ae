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
	// The guarded transport dials no private address. Each has its own connections, so
	// that none made for a listed URL serves a redirect.
	direct, guarded *http.Transport
}

var errPrivate = entry.Refusal("a public host redirects it to a private or link-local address",
	"if that address is meant, list it itself")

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
		endpoint: endpoint,
		private:  private,
		lookUp:   net.DefaultResolver.LookupNetIP,
		direct:   socket.Transport(endpoint, socket.Dialer().DialContext, nil),
		guarded:  socket.Transport(endpoint, guard.DialContext, nil),
	}
}

func (w *web) close() {
	w.direct.CloseIdleConnections()
	w.guarded.CloseIdleConnections()
}

// notPublic are the ranges that netip does not know to be private.
var notPublic = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),      // "this network"
	netip.MustParsePrefix("100.64.0.0/10"),  // carriers' space, where one cloud has its metadata
	netip.MustParsePrefix("192.0.0.0/24"),   // protocol assignments
	netip.MustParsePrefix("198.18.0.0/15"),  // test labs
	netip.MustParsePrefix("fec0::/10"),      // site-local
	netip.MustParsePrefix("64:ff9b:1::/48"), // local NAT64
}

// nat64 addresses end in the IPv4 address that they stand for.
var nat64 = netip.MustParsePrefix("64:ff9b::/96")

func isPrivate(to netip.AddrPort) bool {
	address := to.Addr().WithZone("").Unmap()
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return !address.IsGlobalUnicast() || address.IsPrivate() ||
		slices.ContainsFunc(notPublic, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}

// get hands the reply at the end of the redirects to use, and tries again after a transient fault.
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
		return fmt.Errorf("get %s: %w", redacted(u), err)
	}
	return nil
}

func (w *web) follow(ctx context.Context, u *url.URL, header http.Header) (*http.Response, error) {
	chain := redirectChain{web: w}
	for range maxRedirects + 1 {
		reply, err := chain.roundTrip(ctx, newRequest(u, header))
		if err != nil {
			return nil, networkFailure(err)
		}
		if reply.StatusCode/100 != 3 || reply.Header.Get("Location") == "" {
			return reply, nil
		}
		reply.Body.Close()
		u, err = redirectTarget(u, reply)
		if err != nil {
			return nil, err
		}
	}
	return nil, entry.Refusal(fmt.Sprintf("it redirects more than %d times", maxRedirects), "check the URL")
}

func newRequest(u *url.URL, header http.Header) *http.Request {
	request := &http.Request{Method: http.MethodGet, URL: u, Header: header.Clone()}
	request.Header.Set("User-Agent", "sync-agent")
	request.Header.Set("Accept-Encoding", "identity")
	if u.User != nil {
		password, _ := u.User.Password()
		request.SetBasicAuth(u.User.Username(), password)
	}
	return request
}

// redirectTarget passes a password on only to the same host.
func redirectTarget(from *url.URL, reply *http.Response) (*url.URL, error) {
	next, err := reply.Location()
	switch {
	case err != nil || next.Scheme != "https" && next.Scheme != "http":
		return nil, entry.Refusal("it redirects to something other than an http or https URL", "check the URL")
	case from.Scheme == "https" && next.Scheme == "http":
		return nil, entry.Refusal("it redirects from https to http", "if that is meant, list the http URL itself")
	case next.User == nil && next.Scheme == from.Scheme && next.Host == from.Host:
		next.User = from.User
	}
	return next, nil
}

// redirectChain makes the requests for one URL.
type redirectChain struct {
	web *web
	// viaPublic is set once a public host has had a say in where the chain goes.
	viaPublic bool
}

func (c *redirectChain) roundTrip(ctx context.Context, request *http.Request) (*http.Response, error) {
	if proxy, _ := c.web.direct.Proxy(request); proxy != nil { // the request itself reports a bad proxy
		return c.throughProxy(ctx, request)
	}
	if c.viaPublic {
		return c.web.guarded.RoundTrip(request.WithContext(ctx))
	}
	trace := &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		peer, err := netip.ParseAddrPort(got.Conn.RemoteAddr().String())
		c.viaPublic = err != nil || !c.web.private(peer)
	}}
	return c.web.direct.RoundTrip(request.WithContext(httptrace.WithClientTrace(ctx, trace)))
}

// throughProxy has only our own look-up to judge by, since the proxy dials.
func (c *redirectChain) throughProxy(ctx context.Context, request *http.Request) (*http.Response, error) {
	addresses, _ := c.web.lookUp(ctx, "ip", request.URL.Hostname()) // often only the proxy can resolve public names
	private := slices.ContainsFunc(addresses, func(address netip.Addr) bool {
		return c.web.private(netip.AddrPortFrom(address, 0))
	})
	if c.viaPublic && private {
		return nil, errPrivate
	}
	c.viaPublic = !private
	return c.web.direct.RoundTrip(request.WithContext(ctx))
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
		failure.Class = entry.Throttled
		failure.Cure = "try again later, or set requestsPerSecond"
	case status == http.StatusRequestTimeout, status >= http.StatusInternalServerError:
		failure.Class = entry.Transient
		failure.Cure = "try again later"
	}
	return failure
}
