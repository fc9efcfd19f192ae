package provider

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3server"
)

// gateway plays a hosted service on loopback.
type gateway struct {
	proxy         *rig.Proxy // sees the requests in path style, and takes the service's rules
	host, address string
	authority     string // the certificate for host, in PEM
}

const proxyLogin = "operator:proxy-password"

// newGateway serves the bucket at exactly that host, which starts with the
// bucket's name unless requests are in path style, and only if signed for the region.
func newGateway(t *testing.T, bucket *rig.Bucket, host, region string) *gateway {
	t.Helper()
	g := &gateway{proxy: rig.NewProxy(t, bucket)}
	g.proxy.On().Optional().Do(rig.Resign()) // signs for the real server
	upstream := &url.URL{Scheme: "http", Host: strings.TrimPrefix(g.proxy.Endpoint(), "http://")}
	if strings.HasPrefix(host, bucket.Name+".") {
		upstream.Path = "/" + bucket.Name
	}
	forward := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(upstream) },
		Transport: &http.Transport{DisableCompression: true}, ErrorLog: log.New(io.Discard, "", 0),
	}
	service := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != host || !signatureHolds(r, region) {
			t.Errorf("%s https://%s%s is not signed for %s in %s", r.Method, r.Host, r.RequestURI, host, region)
			http.Error(w, "<Error><Code>SignatureDoesNotMatch</Code></Error>", http.StatusForbidden)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	service.Config.ErrorLog = forward.ErrorLog
	service.TLS, g.authority = newCertificate(t, host)
	service.StartTLS()
	t.Cleanup(service.Close)
	g.host = host
	g.address = service.Listener.Addr().String()
	return g
}

// startHTTPProxy starts an HTTP proxy whose tunnels lead only to the gateways, so
// that no name is ever looked up. Its address has its login.
func startHTTPProxy(t *testing.T, gateways ...*gateway) string {
	addresses := map[string]string{}
	for _, g := range gateways {
		addresses[g.host+":443"] = g.address
	}
	proxy := httptest.NewServer(tunnel(addresses))
	t.Cleanup(proxy.Close)
	return strings.Replace(proxy.URL, "//", "//"+proxyLogin+"@", 1)
}

// agentBehind trusts the gateways, and reaches nothing else.
func agentBehind(t *testing.T, gateways ...*gateway) *rig.Agent {
	var authorities string
	for _, g := range gateways {
		authorities += g.authority
	}
	proxy := startHTTPProxy(t, gateways...)
	agent := rig.NewAgent(t, nil).Setenv("AWS_REGION", "").Setenv("AWS_DEFAULT_REGION", "")
	return agent.Setenv("HTTPS_PROXY", proxy).
		Setenv("HTTP_PROXY", proxy).Setenv("SYNCAGENT_CA_FILE", agent.WriteFile("ca.pem", authorities))
}

func tunnel(addresses map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		loggedIn := r.Header.Get("Proxy-Authorization") == "Basic "+base64.StdEncoding.EncodeToString([]byte(proxyLogin))
		if r.Method != http.MethodConnect || !loggedIn {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		if addresses[r.Host] == "" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		server, err := net.Dial("tcp", addresses[r.Host])
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer server.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer client.Close()
		// The tunnel ends when either side closes.
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(server, client)
			server.Close()
		}()
		_, _ = io.Copy(client, server)
	}
}

var signedHeaders = regexp.MustCompile(`SignedHeaders=([^,]*)`)

// signatureHolds signs what arrived, with the SDK's signer.
func signatureHolds(r *http.Request, region string) bool {
	names := signedHeaders.FindStringSubmatch(r.Header.Get("Authorization"))
	when, err := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	if names == nil || err != nil {
		return false
	}
	again := r.Clone(r.Context())
	again.Header = http.Header{}
	for name := range strings.SplitSeq(names[1], ";") {
		if name != "host" && name != "content-length" {
			again.Header[name] = r.Header.Values(name)
		}
	}
	if !strings.Contains(names[1], "content-length") {
		again.ContentLength = 0
	}
	delete(again.Header, "x-amz-date")
	keys := aws.Credentials{AccessKeyID: s3server.AccessKey, SecretAccessKey: s3server.SecretKey}
	err = v4.NewSigner().SignHTTP(r.Context(), keys, again, r.Header.Get("X-Amz-Content-Sha256"), "s3", region, when,
		func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	return err == nil && again.Header.Get("Authorization") == r.Header.Get("Authorization")
}

func newCertificate(t *testing.T, host string) (config *tls.Config, authority string) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	rig.Must(t, err)
	template := &x509.Certificate{
		DNSNames: []string{host}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	rig.Must(t, err)
	config = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	return config, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}
