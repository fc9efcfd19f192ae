package rig

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"testing"

	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

// Request is an entry in a proxy's log, as the client sent it.
type Request struct {
	s3op.Call
	Header http.Header
	Query  url.Values
	Size   int64 // the declared length of the body

	ServerStatus int // what the server answered; 0 if it has not
	Status       int // what the client was answered; 0 if it was not
}

// Proxy stands in front of a server, logs every request and applies rules to it.
// It holds bodies in memory, and forwards only requests that arrived whole.
type Proxy struct {
	t         testing.TB
	upstream  Target
	server    *httptest.Server
	transport *http.Transport

	mu     sync.Mutex
	log    []*Request
	rules  []*Rule
	outage bool
}

// NewProxy returns a proxy that speaks HTTP.
func NewProxy(t testing.TB, upstream Target) *Proxy {
	t.Helper()
	return newProxy(t, upstream, nil)
}

// NewTLSProxy returns a proxy that speaks TLS, whatever the server does.
func NewTLSProxy(t testing.TB, upstream Target) *Proxy {
	t.Helper()
	return newProxy(t, upstream, Certificate(t))
}

func newProxy(t testing.TB, upstream Target, cert *s3server.Certificate) *Proxy {
	t.Helper()
	p := &Proxy{t: t, upstream: upstream, transport: &http.Transport{
		TLSClientConfig:    Certificate(t).ClientConfig(),
		DisableCompression: true,
		DisableKeepAlives:  true, // A connection that the server has just closed would be a fault nobody asked for.
	}}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	p.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	p.server.TLS = cert.ServerConfig()
	if cert != nil {
		p.server.StartTLS()
	} else {
		p.server.Start()
	}
	t.Cleanup(p.finish)
	return p
}

func (p *Proxy) Endpoint() string { return p.server.URL }
func (p *Proxy) Provider() string { return p.upstream.Provider() }

// SetOutage begins or ends an outage: open connections are cut, and so is each new request.
// The port stays bound, since another test could otherwise take it.
func (p *Proxy) SetOutage(down bool) {
	p.mu.Lock()
	p.outage = down
	p.mu.Unlock()
	if down {
		p.server.CloseClientConnections()
	}
}

// Requests returns the log of the given operations, or of all, in order of arrival.
func (p *Proxy) Requests(ops ...s3op.Op) []Request { return p.On(ops...).Requests() }

// Count returns how many requests of the given operations, or of all, have arrived.
func (p *Proxy) Count(ops ...s3op.Op) int { return len(p.Requests(ops...)) }

// ClearLog forgets the requests so far.
func (p *Proxy) ClearLog() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.log = nil
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	entry := &Request{
		Call:   s3op.Classify(r.Method, r.URL.Path, query, r.Header.Get("X-Amz-Copy-Source") != "").ApartFromCatalog(query),
		Header: r.Header.Clone(), Query: query, Size: r.ContentLength,
	}
	x := &Exchange{Request: *entry, proxy: p, entry: entry, http: r, actions: p.admit(entry)}
	reply := x.Next()
	if reply == nil {
		panic(http.ErrAbortHandler)
	}
	p.mu.Lock()
	entry.Status = reply.Status
	p.mu.Unlock()
	reply.send(w, r.Method)
}

// admit logs a request and returns what the rules do to it.
func (p *Proxy) admit(entry *Request) []Action {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.log = append(p.log, entry)
	if p.outage {
		return []Action{Cut()}
	}
	var actions []Action
	for _, rule := range p.rules {
		if rule.fires(*entry) {
			actions = slices.Concat(actions, rule.actions)
		}
	}
	return actions
}

// finish stops the proxy, and fails the test for each rule that should have fired and has not.
func (p *Proxy) finish() {
	p.server.CloseClientConnections()
	p.server.Close()
	for _, rule := range p.rules {
		if rule.Fired() == 0 && !rule.match.optional && !p.t.Failed() {
			p.t.Errorf("the rule at %s never fired", rule.origin)
		}
	}
}
