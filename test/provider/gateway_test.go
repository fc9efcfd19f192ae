package provider

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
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
	// edge, if set, has the last word on each reply, and can leave its length out.
	edge func(*http.Response)
}

const proxyLogin = "operator:proxy-password"

// newGateway serves the bucket at exactly that host, which starts with the
// bucket's name unless requests are in path style or to an access point, and only if signed for the region.
func newGateway(t *testing.T, bucket *rig.Bucket, host, region string) *gateway {
	t.Helper()
	g := &gateway{proxy: rig.NewProxy(t, bucket)}
	g.proxy.On().Optional().Do(rig.Resign()) // signs for the real server
	upstream := &url.URL{Scheme: "http", Host: strings.TrimPrefix(g.proxy.Endpoint(), "http://")}
	if strings.HasPrefix(host, bucket.Name+".") || strings.Contains(host, ".s3-accesspoint.") {
		upstream.Path = "/" + bucket.Name
	}
	forward := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(upstream) },
		Transport: &http.Transport{DisableCompression: true}, ErrorLog: log.New(io.Discard, "", 0),
		ModifyResponse: func(reply *http.Response) error {
			if g.edge != nil {
				g.edge(reply)
			}
			return nil
		},
	}
	g.serve(t, host, func(w http.ResponseWriter, r *http.Request) {
		if r.Host != host || !signatureHolds(r, region) {
			t.Errorf("%s https://%s%s is not signed for %s in %s", r.Method, r.Host, r.RequestURI, host, region)
			http.Error(w, "<Error><Code>SignatureDoesNotMatch</Code></Error>", http.StatusForbidden)
			return
		}
		forward.ServeHTTP(w, r)
	})
	return g
}

func (g *gateway) serve(t *testing.T, host string, handler http.HandlerFunc) {
	t.Helper()
	service := httptest.NewUnstartedServer(handler)
	service.Config.ErrorLog = log.New(io.Discard, "", 0)
	service.TLS, g.authority = newCertificate(t, host)
	service.StartTLS()
	t.Cleanup(service.Close)
	g.host = host
	g.address = service.Listener.Addr().String()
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

// hostedBucket is a bucket behind a gateway that plays one of the services.
type hostedBucket struct {
	*gateway
	bucket   *rig.Bucket
	location string   // of its prefix p
	flags    []string // that lead to it
}

func newHostedBucket(t *testing.T, provider string) hostedBucket {
	t.Helper()
	service := services[provider]
	bucket := rig.NewBucket(t)
	hosted := hostedBucket{
		gateway:  newGateway(t, bucket, strings.Replace(service.host, "BUCKET", bucket.Name, 1), service.region),
		bucket:   bucket,
		location: provider + "://" + bucket.Name + "/p",
		flags:    []string{"--region", service.region},
	}
	if service.ownEndpoint {
		hosted.flags = []string{"--endpoint", service.host}
	}
	return hosted
}

// with puts the bucket's flags after the arguments.
func (h hostedBucket) with(args ...string) []string { return slices.Concat(args, h.flags) }

// restore runs on a new machine.
func (h hostedBucket) restore(t *testing.T, flags ...string) (*rig.Tree, rig.Result) {
	t.Helper()
	target := rig.NewTree(t, nil)
	args := slices.Concat([]string{"restore", h.location, target.Root}, h.flags, flags)
	return target, agentBehind(t, h.gateway).Run(args...)
}

// refuseWith answers as rig.Fail does, with a service's own words and any further elements.
func refuseWith(status int, code, message, elements string) rig.Action {
	return func(x *rig.Exchange) *rig.Reply {
		reply := rig.Fail(status, code)(x)
		if reply != nil {
			reply.Header.Set("X-Amz-Request-Id", "1")
			reply.Body = fmt.Appendf(nil, "<Error><Code>%s</Code><Message>%s</Message>%s</Error>", code, message, elements)
		}
		return reply
	}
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
