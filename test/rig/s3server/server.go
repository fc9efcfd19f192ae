// Package s3server starts real S3 servers on loopback, for the tests, the benchmark and the demo.
package s3server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// Kind is a server program.
type Kind string

const (
	Versity   Kind = "versity"
	MinIO     Kind = "minio"
	SeaweedFS Kind = "seaweedfs"
	Ceph      Kind = "ceph" // holds any key, as Amazon does
	Garage    Kind = "garage"
	Moto      Kind = "moto" // imitates Amazon, and checks no signature
)

// Kinds are all the servers.
var Kinds = []Kind{Versity, MinIO, SeaweedFS, Ceph, Garage, Moto}

// ChosenKind is the server that TEST_S3_SERVER names, or else Versity Gateway.
func ChosenKind() Kind { return cmp.Or(Kind(os.Getenv("TEST_S3_SERVER")), Versity) }

// These variables hold the endpoints of servers that were started for the tests of all packages.
const (
	FirstVariable  = "TEST_S3_FIRST_ENDPOINT"
	SecondVariable = "TEST_S3_SECOND_ENDPOINT"
	// FilerSuffix makes of either the variable for that server's Filer.
	FilerSuffix = "_FILER"
)

// Provider is what to pass as --provider. Versity Gateway enforces the same checksums as MinIO.
func (k Kind) Provider() string {
	switch k {
	case Versity:
		return string(MinIO)
	case Moto:
		return "generic"
	}
	return string(k)
}

const startTimeout = 2 * time.Minute

var errExited = errors.New("the server exited")

// Server is a running server. It dies with this process at the latest.
type Server struct {
	Endpoint string
	Client   *s3.Client
	// Filer is the URL of SeaweedFS's own API, and empty for other servers.
	Filer string

	launch *launch
}

// Start runs a server with its data in a new folder under parent, and returns once it stores objects.
// It serves TLS if cert is not nil.
func Start(kind Kind, parent string, cert *Certificate) (*Server, error) {
	s, err := start(string(kind), parent, cert, func(l *launch) error { return l.server(kind) })
	if err == nil && kind == SeaweedFS {
		s.Filer = "http://" + s.launch.address(filerPort)
	}
	return s, err
}

func start(name, parent string, cert *Certificate, programs func(*launch) error) (*Server, error) {
	reserved, err := reservePorts(portsNeeded)
	if err != nil {
		return nil, err
	}
	defer reserved.release()
	dir, err := os.MkdirTemp(parent, name)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	l := &launch{ctx: ctx, dir: dir, ports: reserved.ports, cert: cert}
	s := &Server{Endpoint: Endpoint(l.address(0), cert), launch: l}
	s.Client = NewClient(s.Endpoint, cert)
	err = programs(l)
	if err == nil {
		err = l.await(func() error { return s.storeAnObject(ctx) })
	}
	if err != nil {
		s.Stop()
		return nil, fmt.Errorf("start %s: %w\n%s", name, err, &l.log)
	}
	return s, nil
}

// Endpoint is the URL of a server at address that has the given certificate, or none.
func Endpoint(address string, cert *Certificate) string {
	if cert == nil {
		return "http://" + address
	}
	return "https://" + address
}

// storeAnObject is the test of readiness, because SeaweedFS answers well before it can.
func (s *Server) storeAnObject(ctx context.Context) error {
	noRetry := func(o *s3.Options) { o.RetryMaxAttempts = 1 }
	bucket := aws.String("ready")
	// An earlier try may have made the bucket. If it is still missing, the write fails.
	_, _ = s.Client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: bucket}, noRetry)
	_, err := s.Client.PutObject(ctx, &s3.PutObjectInput{Bucket: bucket, Key: bucket, Body: strings.NewReader("ready")}, noRetry)
	return err
}

func (s *Server) CreateBucket(name string) error {
	_, err := s.Client.CreateBucket(context.Background(), &s3.CreateBucketInput{Bucket: &name})
	return err
}

// KeepEmptyFolders stops SeaweedFS from tidying a bucket at moments of its own, which the agent must otherwise wait out.
func (s *Server) KeepEmptyFolders(ctx context.Context, bucket string) error {
	if s.Filer == "" {
		return nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, s.Filer+"/buckets/"+bucket+"?tagging", nil)
	if err != nil {
		return err
	}
	request.Header.Set("Seaweed-X-Amz-Allow-Empty-Folders", "true")
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusAccepted {
		return fmt.Errorf("keep the empty folders of %s: %s", bucket, reply.Status)
	}
	return nil
}

// Stop ends the server and removes its data.
func (s *Server) Stop() {
	for _, process := range s.launch.processes {
		process.Kill()
	}
	_ = os.RemoveAll(s.launch.dir) // What is left goes with the caller's scratch folder.
}
