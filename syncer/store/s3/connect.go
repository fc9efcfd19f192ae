package s3

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"

	"sync-agent/state/entry"
	"sync-agent/syncer/socket"
)

var proxySchemes = []string{"http", "https", "socks5", "socks5h"}

// connect sets up the transport. It opens no connection.
func (b *Bucket) connect() error {
	dial := b.opts.Dial
	if dial == nil {
		dial = socket.Dialer().DialContext
	}
	tlsConfig := &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(0)}
	b.transport = socket.Transport(b.opts.Pace, dial, tlsConfig)
	b.transport.OnProxyConnectResponse = tunnelRefusal
	if b.opts.Proxy != "" {
		proxy, err := url.Parse(b.opts.Proxy)
		if err != nil || proxy.Host == "" || !slices.Contains(proxySchemes, proxy.Scheme) {
			return entry.Refusal("the proxy is not an address", "write it as http://HOST:PORT")
		}
		b.transport.Proxy = http.ProxyURL(proxy)
	}
	caFile := cmp.Or(b.opts.CAFile, os.Getenv("AWS_CA_BUNDLE"))
	if caFile == "" || !b.usesTLS() {
		return nil
	}
	roots, err := rootsWith(caFile)
	if err != nil {
		return entry.WithCure(fmt.Errorf("read the CA file: %w", err), "point caFile or AWS_CA_BUNDLE at a PEM file")
	}
	tlsConfig.RootCAs = roots
	return nil
}

// usesTLS reports whether the endpoint or its proxy has a certificate to check.
func (b *Bucket) usesTLS() bool {
	base := b.route.Load().base
	if base.Scheme == "https" {
		return true
	}
	proxy, _ := b.transport.Proxy(&http.Request{URL: &base}) // a bad variable fails the first request
	return proxy != nil && proxy.Scheme == "https"
}

// rootsWith keeps the system's authorities: a proxy and the endpoint may have different ones.
func rootsWith(caFile string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, errors.New(caFile + " holds no certificate")
	}
	return roots, nil
}

// tunnelRefusal keeps a proxy's refusal from being taken for a fault of the network.
func tunnelRefusal(_ context.Context, _ *url.URL, _ *http.Request, reply *http.Response) error {
	if reply.StatusCode == http.StatusOK {
		return nil
	}
	found := proxyRefuses
	if reply.StatusCode >= http.StatusInternalServerError {
		found = diagnosis{class: entry.Transient, cure: "check that the proxy can reach the endpoint"}
	}
	err := fmt.Errorf("the proxy answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	return &entry.Failure{Class: found.class, Err: err, Cure: found.cure}
}
