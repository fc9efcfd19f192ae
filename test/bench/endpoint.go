package main

import (
	"os/exec"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"sync-agent/test/bench/sink"
	"sync-agent/test/rig/hadoop"
	"sync-agent/test/rig/s3server"
)

// endpointKind is a real server or else the sink, behind a simulated network.
type endpointKind struct {
	name    string
	server  s3server.Kind
	needs   string // a program on PATH
	network sink.Network
	generic bool // the agent is not told the provider, and so sends Content-MD5
	tls     bool
}

func (k endpointKind) String() string { return k.name }

func (k endpointKind) isSink() bool { return k.server == "" }

var far = sink.Network{Delay: 30 * time.Millisecond, BytesPerSecond: 25_000_000}

var endpointKinds = withTLS(
	endpointKind{name: "near"},
	endpointKind{name: "far", network: far},
	endpointKind{name: "near-md5", generic: true},
	endpointKind{name: "slow", network: sink.Network{Delay: 200 * time.Millisecond, TotalPerSecond: 1_000_000}},
	endpointKind{
		name: "throttled", network: sink.Network{Delay: 200 * time.Millisecond, TotalPerSecond: 1_000_000, MaxInFlight: 20},
	},
	endpointKind{name: "versity", server: s3server.Versity},
	endpointKind{name: "minio", server: s3server.MinIO, needs: "minio"},
	endpointKind{name: "minio-far", server: s3server.MinIO, needs: "minio", network: far},
	endpointKind{name: "seaweedfs", server: s3server.SeaweedFS, needs: "weed"},
)

func withTLS(kinds ...endpointKind) []endpointKind {
	for _, kind := range kinds {
		kind.name += "-tls"
		kind.tls = true
		kinds = append(kinds, kind)
	}
	return kinds
}

// unfitFor says why a scenario cannot run here, if so.
func (k endpointKind) unfitFor(s scenario) string {
	if s.needsSink && !k.isSink() {
		return "it needs the near or the far endpoint"
	}
	if err := hadoop.Missing(); s.needsHDFS && err != nil {
		return "it needs HDFS: " + err.Error()
	}
	for _, program := range []string{k.needs, s.needs} {
		if _, err := exec.LookPath(program); program != "" && err != nil {
			return program + " is not on PATH"
		}
	}
	return ""
}

// endpoint is a running server with an empty bucket. It has either a sink or a client.
type endpoint struct {
	url      string
	provider string
	server   s3server.Kind
	sink     *sink.Sink
	client   *s3.Client
	link     *sink.Link // nil unless a real server is behind a network
	stop     func()
}

func (k endpointKind) start(dir string, cert *s3server.Certificate) (*endpoint, error) {
	if !k.tls {
		cert = nil
	}
	if k.isSink() {
		s, err := sink.Start(k.network, cert.ServerConfig())
		if err != nil {
			return nil, err
		}
		provider := s3server.MinIO.Provider()
		if k.generic {
			provider = "generic"
		}
		return &endpoint{url: s3server.Endpoint(s.Address(), cert), provider: provider, sink: s, stop: s.Close}, nil
	}
	server, err := s3server.Start(k.server, dir, cert)
	if err != nil {
		return nil, err
	}
	if err := server.CreateBucket(bucket); err != nil {
		server.Stop()
		return nil, err
	}
	e := &endpoint{url: server.Endpoint, provider: k.server.Provider(), server: k.server, client: server.Client, stop: server.Stop}
	if k.network == (sink.Network{}) {
		return e, nil
	}
	_, address, _ := strings.Cut(server.Endpoint, "://")
	if e.link, err = sink.StartLink(k.network, address); err != nil {
		server.Stop()
		return nil, err
	}
	e.url = s3server.Endpoint(e.link.Address(), cert)
	e.stop = func() {
		e.link.Close()
		server.Stop()
	}
	return e, nil
}

// setFilling spares an untimed upload the network.
func (e *endpoint) setFilling(on bool) {
	switch {
	case e.sink != nil:
		e.sink.SetFilling(on)
	case e.link != nil:
		e.link.SetFilling(on)
	}
}

// traffic is zero for a real server: a proxy that counted would slow it.
func (e *endpoint) traffic() sink.Traffic {
	if e.sink == nil {
		return sink.Traffic{}
	}
	return e.sink.Traffic()
}
