package model

import (
	"fmt"
	"math/rand/v2"
	"net/http"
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

const stallTimeout = 2 * time.Second

// network stands between the agent and all its servers, and injects the faults.
type network struct {
	totals   *totals
	proxies  []*rig.Proxy
	faulty   atomic.Bool
	frozen   atomic.Bool // requests are accepted and never answered
	inFlight atomic.Int64
	// checksRanges is set if the source has a checksum that holds for an object read in pieces.
	checksRanges bool
	// written is called after each request that may have changed a key, before any other is served.
	written func(key string)

	// serial lets one request through at a time. Servers on file systems are not atomic, and
	// no client could cope with a request that takes effect long after it was given up.
	serial sync.Mutex

	mu       sync.Mutex
	random   *rand.Rand
	requests []string
}

func (n *network) add(proxy *rig.Proxy) *rig.Proxy {
	n.proxies = append(n.proxies, proxy)
	proxy.On().Optional().Do(n.disturb, n.serve)
	return proxy
}

// setOutage also ends a freeze.
func (n *network) setOutage(down bool) {
	n.frozen.Store(false)
	for _, proxy := range n.proxies {
		proxy.SetOutage(down)
	}
}

func (n *network) roll(sides int) int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.random.IntN(sides)
}

func (n *network) disturb(x *rig.Exchange) *rig.Reply {
	if n.frozen.Load() {
		n.note(x, "frozen")
		return rig.Stall()(x)
	}
	if !n.faulty.Load() {
		return x.Next()
	}
	inject := func(fault counter, action rig.Action) *rig.Reply {
		n.totals.add(fault)
		n.note(x, string(fault))
		return action(x)
	}
	roll := n.roll(100)
	switch {
	case roll < 4:
		return inject(countErrors, rig.Fail(http.StatusInternalServerError, "InternalError"))
	case roll < 8:
		return inject(countErrors, rig.Fail(http.StatusServiceUnavailable, "SlowDown"))
	case roll < 11:
		return inject(countCuts, rig.Cut())
	case roll < 14:
		return inject(countCuts, rig.CutReply())
	case roll < 22:
		return inject(countLostReplies, rig.DropReply())
	case roll == 22:
		return inject(countStalls, rig.Stall())
	case roll == 23 && x.Op == s3op.GetObject:
		return inject(countStalls, rig.StallReply())
	case roll >= 85 && x.Size > 0 && (x.Op == s3op.PutObject || x.Op == s3op.UploadPart):
		return inject(countFlips, rig.FlipRequestByte())
	case roll >= 90 && x.Op == s3op.GetObject:
		reply := x.Next()
		if !n.hasChecksum(reply) {
			return reply
		}
		return inject(countFlips, func(*rig.Exchange) *rig.Reply {
			reply.Body[n.roll(len(reply.Body))] ^= 1
			return reply
		})
	}
	return x.Next()
}

// hasChecksum reports whether a checksum covers a download. Only TLS guards any other reply.
func (n *network) hasChecksum(reply *rig.Reply) bool {
	if reply == nil || reply.Status >= http.StatusMultipleChoices || len(reply.Body) == 0 {
		return false
	}
	isWholeObject := reply.Status == http.StatusOK && len(reply.Body) < multipartFrom
	hasMD5 := reply.Header.Get("Content-Md5") != "" || reply.Header.Get("X-Amz-Meta-Md5") != ""
	return n.checksRanges || isWholeObject && hasMD5
}

func (n *network) serve(x *rig.Exchange) (reply *rig.Reply) {
	n.inFlight.Add(1)
	defer n.inFlight.Add(-1)
	arrived := time.Now()
	n.serially(func() {
		if time.Since(arrived) > stallTimeout {
			return // on a busy machine, those that were given up would crowd out all others
		}
		reply = x.Next()
		if reply != nil {
			n.note(x, fmt.Sprint(reply.Status))
		}
		if slices.Contains(s3op.Writes, x.Op) {
			n.written(x.Key)
		}
	})
	time.Sleep(time.Duration(n.roll(30)) * time.Millisecond) // so that changes fall between a write and its record
	return reply
}

func (n *network) serially(request func()) {
	n.serial.Lock()
	defer n.serial.Unlock()
	request()
}

func (n *network) note(x *rig.Exchange, outcome string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	line := fmt.Sprintf("%s%s %s %d %s %s", timestamp(), x.Op, x.Key, x.Size, x.Header.Get("X-Amz-Copy-Source"), outcome)
	n.requests = append(n.requests, line)
}

func (n *network) log() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return strings.Join(n.requests, "\n")
}

func timestamp() string { return time.Now().Format("04:05.000 ") }

// patchFake makes up for two ways in which the fake departs from S3: it lists uploads only once it has
// had one, and it answers a completion with an ETag that the object does not have.
func (m *model) patchFake() {
	upload, err := m.job.Bucket.Client.CreateMultipartUpload(m.t.Context(),
		&s3.CreateMultipartUploadInput{Bucket: &m.job.Bucket.Name, Key: new("first")})
	m.job.Must(err)
	m.job.Bucket.Abort(rig.Upload{Key: "first", ID: *upload.UploadId})
	etag := regexp.MustCompile("<ETag>.*</ETag>")
	m.job.Proxy.On(s3op.CompleteMultipartUpload).Optional().Do(func(x *rig.Exchange) *rig.Reply {
		return rig.RewriteReply(func(reply *rig.Reply) {
			if head := m.head(x.Key); head.ETag != nil {
				reply.Body = etag.ReplaceAllLiteral(reply.Body, []byte("<ETag>"+*head.ETag+"</ETag>"))
			}
		})(x)
	})
}

// head is empty if the object is not there.
func (m *model) head(key string) *s3.HeadObjectOutput {
	head, err := m.job.Bucket.Client.HeadObject(m.t.Context(), &s3.HeadObjectInput{Bucket: &m.job.Bucket.Name, Key: &key})
	if err != nil {
		return &s3.HeadObjectOutput{}
	}
	return head
}
