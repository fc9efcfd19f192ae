//go:build fleet

package fleet

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestAShardOutlastsAShortOutageOfTemporal(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "1"})
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	hold := proxy.On(s3op.PutObject).Hold()
	g := newGroup(t, proxy, source.Root, bucket.URL("p"))
	var toRefuse atomic.Int32
	gateway := g.gateway(func(r *http.Request) (refusal int) {
		if strings.HasSuffix(r.URL.Path, "/RecordActivityTaskHeartbeat") && toRefuse.Add(-1) >= 0 {
			return http.StatusServiceUnavailable
		}
		return 0
	})
	gateway.Start()
	g.address = gateway.Listener.Addr().String()
	worker := g.worker()
	client := g.start("run")
	hold.Await(1)
	toRefuse.Store(4)
	worker.Eventually("a heartbeat gets through again", func() bool { return toRefuse.Load() < 0 })
	hold.Release()
	client.Wait().WantExit(0).WantCounts(rig.Counts{OK: 1})
	if begun := strings.Count(worker.Stderr(), "shard 1 begins"); begun != 1 {
		t.Errorf("the shard was begun %d times", begun)
	}
}

func TestAShardThatBeginsInAnOutageWaitsItOut(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "1", "b": "2"})
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	g := newGroup(t, proxy, source.Root, bucket.URL("p"))
	// The outage begins as the first shard's one file is acknowledged.
	var down atomic.Bool
	afterFirstPut := func(r rig.Request) bool {
		wasDown := down.Load()
		if r.Op == s3op.PutObject {
			down.Store(true)
		}
		return wasDown
	}
	outage := proxy.On().Where(afterFirstPut).Do(rig.Cut())
	worker := g.worker()
	client := g.start("run", "--shards", "2")
	worker.Eventually("the second shard waits", func() bool {
		return client.Exited() || strings.Contains(worker.Stderr(), "outageTimeout")
	})
	outage.Remove()
	client.Wait().WantExit(0).WantCounts(rig.Counts{OK: 2})
}
