package test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

type modelObject struct{ name, content string }

// modelServer injects the faults, and reads each object back as soon as it is written.
type modelServer struct {
	job      *daemonJob
	faulty   atomic.Bool
	victim   atomic.Pointer[rig.Process] // killed when the server has next done a write
	underWay atomic.Int64

	mu       sync.Mutex
	random   *rand.Rand
	stored   []modelObject
	requests []string
}

func newModelServer(j *daemonJob, seed uint64) *modelServer {
	s := &modelServer{job: j, random: rand.New(rand.NewPCG(seed, 0))}
	j.proxy.On().Do(s.serve)
	return s
}

// mendFake makes up for two ways in which the fake departs from S3: it lists uploads only once it has
// had one, and it answers a completion with an ETag that the object does not have.
func (s *modelServer) mendFake() {
	j := s.job
	upload, err := j.bucket.Client.CreateMultipartUpload(j.t.Context(), &s3.CreateMultipartUploadInput{Bucket: &j.bucket.Name, Key: new("first")})
	j.must(err)
	j.bucket.Abort(rig.Upload{Key: "first", ID: *upload.UploadId})
	etag := regexp.MustCompile("<ETag>.*</ETag>")
	j.proxy.On(s3op.CompleteMultipartUpload).Optional().Do(func(x *rig.Exchange) *rig.Reply {
		return rig.RewriteReply(func(reply *rig.Reply) {
			if head := s.head(x.Key); head.ETag != nil {
				reply.Body = etag.ReplaceAllLiteral(reply.Body, []byte("<ETag>"+*head.ETag+"</ETag>"))
			}
		})(x)
	})
}

func (s *modelServer) serve(x *rig.Exchange) *rig.Reply {
	s.underWay.Add(1)
	defer s.underWay.Add(-1)
	s.mu.Lock()
	fault, lag := s.random.IntN(20), time.Duration(s.random.IntN(30))*time.Millisecond
	s.mu.Unlock()
	if !s.faulty.Load() {
		fault = -1
	}
	switch fault {
	case 0:
		return nil
	case 1:
		return rig.ErrorReply(500, "InternalError")
	case 2:
		return rig.ErrorReply(503, "SlowDown")
	}
	reply := x.Next()
	s.note(x, reply)
	if slices.Contains([]s3op.Op{s3op.PutObject, s3op.CopyObject, s3op.CompleteMultipartUpload}, x.Op) {
		s.readBack(x.Key)
	}
	if !slices.Contains([]s3op.Op{s3op.HeadObject, s3op.HeadBucket, s3op.ListObjects}, x.Op) {
		if victim := s.victim.Swap(nil); victim != nil {
			victim.Kill()
		}
	}
	time.Sleep(lag) // so that changes fall between a write and its record
	if fault == 3 || fault == 4 {
		return nil
	}
	return reply
}

func (s *modelServer) note(x *rig.Exchange, reply *rig.Reply) {
	status := 0
	if reply != nil {
		status = reply.Status
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, fmt.Sprint(time.Now().Format("05.000 "), x.Op, " ", x.Key, " ", x.Size, " ", x.Header.Get("X-Amz-Copy-Source"), " ", status))
}

func (s *modelServer) readBack(key string) {
	bucket := s.job.bucket
	object, err := bucket.Client.GetObject(s.job.t.Context(), &s3.GetObjectInput{Bucket: &bucket.Name, Key: &key})
	if err != nil {
		return // the write failed, or the key is deleted again
	}
	defer object.Body.Close()
	if content, err := io.ReadAll(object.Body); err == nil && !strings.HasSuffix(key, "/") {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.stored = append(s.stored, modelObject{strings.TrimPrefix(key, daemonKey("")), string(content)})
	}
}

// head is empty if the object is not there.
func (s *modelServer) head(key string) *s3.HeadObjectOutput {
	bucket := s.job.bucket
	head, err := bucket.Client.HeadObject(s.job.t.Context(), &s3.HeadObjectInput{Bucket: &bucket.Name, Key: &key})
	if err != nil {
		return &s3.HeadObjectOutput{}
	}
	return head
}

// awaitQuiet lets the requests of an agent that has ended finish before the next one begins.
func (s *modelServer) awaitQuiet() {
	rig.Eventually(s.job.t, "no request is under way", func() bool { return s.underWay.Load() == 0 })
}

func (s *modelServer) takeStored() []modelObject {
	s.mu.Lock()
	defer s.mu.Unlock()
	stored := s.stored
	s.stored = nil
	return stored
}

func (s *modelServer) log() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.requests, "\n")
}
