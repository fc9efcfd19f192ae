package buckets

import (
	"net/http"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

// relayRig copies an object of three parts to a server that takes trailers.
type relayRig struct {
	from, to            *rig.Proxy
	source, destination *rig.Bucket
	files               rig.Files
}

func newRelayRig(t *testing.T) *relayRig {
	r := &relayRig{source: rig.NewSecondBucket(t), destination: rig.NewBucketOn(t, s3server.Versity)}
	r.files = rig.Files{"f": rig.Random(4, 11*rig.MiB)}
	r.source.PutInParts("p/f", r.files["f"], 5*rig.MiB, nil)
	r.from = rig.NewProxy(t, r.source)
	r.to = rig.NewProxy(t, r.destination)
	return r
}

func (r *relayRig) reads() rig.Match   { return r.from.On(s3op.GetObject).WithHeader("Range") }
func (r *relayRig) relayed() rig.Match { return r.to.On(s3op.UploadPart).WithHeader("X-Amz-Trailer") }

func (r *relayRig) wantCopied(t *testing.T, flags ...string) {
	t.Helper()
	rig.NewAgent(t, nil).Sync(rig.CopyArgs(r.from, r.source, r.to, r.destination, flags...)...).WantExit(0)
	r.destination.WantFiles("q", r.files)
	r.destination.WantNoOpenUploads()
}

func TestPartsAreRelayedAsTheyArrive(t *testing.T) {
	t.Parallel()
	r := newRelayRig(t)
	r.wantCopied(t)
	rig.WantEqual(t, "the relayed parts", len(r.relayed().Requests()), 3)
	rig.WantEqual(t, "all parts", r.to.Count(s3op.UploadPart), 3)
	rig.WantEqual(t, "the reads", len(r.reads().Requests()), 3)
}

func TestNoPartIsRelayedUnderABandwidthLimit(t *testing.T) {
	t.Parallel()
	r := newRelayRig(t)
	r.wantCopied(t, "-D", "bandwidth=1GiB/s")
	rig.WantEqual(t, "the relayed parts", len(r.relayed().Requests()), 0)
}

func TestARelayOutlivesAFaultAtEitherEnd(t *testing.T) {
	t.Parallel()
	ignoreTrailer := func(*rig.Exchange) *rig.Reply {
		return &rig.Reply{Status: http.StatusOK, Header: http.Header{"Etag": {`"frames"`}, "X-Amz-Request-Id": {"1"}}}
	}
	for fault, arrange := range map[string]func(*relayRig){
		"a cut read":            func(r *relayRig) { r.reads().Nth(2).Do(rig.CutReply()) },
		"a damaged read":        func(r *relayRig) { r.reads().Nth(2).Do(rig.FlipReplyByte()) },
		"a cut write":           func(r *relayRig) { r.relayed().Nth(2).Do(rig.Cut()) },
		"a damaged write":       func(r *relayRig) { r.relayed().Nth(2).Do(rig.FlipRequestByte()) },
		"a lost reply":          func(r *relayRig) { r.relayed().Nth(2).Do(rig.DropReply()) },
		"throttling":            func(r *relayRig) { r.relayed().Nth(2).Do(rig.Fail(http.StatusServiceUnavailable, "SlowDown")) },
		"trailers are refused":  func(r *relayRig) { r.relayed().Do(rig.Fail(http.StatusNotImplemented, "NotImplemented")) },
		"trailers are not read": func(r *relayRig) { r.relayed().Do(ignoreTrailer) },
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			r := newRelayRig(t)
			arrange(r)
			r.wantCopied(t)
		})
	}
}
