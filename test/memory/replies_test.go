package memory

import (
	"net/http"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestTriesAtALongMalformedReplyDoNotAddUp(t *testing.T) {
	const size = 30_000_000
	object := "<Contents><Key>p/" + strings.Repeat("k", 1000) + "</Key></Contents>"
	for name, body := range map[string]string{
		"one long text":         strings.Repeat("x", size),
		"a listing with no end": strings.Repeat(object, size/len(object)),
	} {
		t.Run(name, func(t *testing.T) {
			bucket := rig.NewBucket(t)
			bucket.Put("p/f", "1")
			proxy := rig.NewProxy(t, bucket)
			reply := []byte("<ListBucketResult>" + body)
			// A check of the endpoint asks for one key, and gets it.
			pages := proxy.On(s3op.ListObjects).Where(func(r rig.Request) bool { return r.Query.Get("max-keys") != "1" })
			pages.Times(6).Do(func(*rig.Exchange) *rig.Reply {
				return &rig.Reply{Status: http.StatusOK, Header: http.Header{}, Body: reply}
			})
			lastTry := pages.After(6).Do(rig.Stall())
			agent := rig.NewAgent(t, proxy)
			agent.Program = rig.BinaryWithoutRace(t)
			run := agent.Start("restore", bucket.URL("p"), rig.Dir(t))
			run.Eventually("the last try is made", func() bool { return lastTry.Fired() > 0 })
			if peak := run.PeakMemory(); peak > 200e6 {
				t.Errorf("the agent has had %d bytes in memory", peak)
			}
		})
	}
}
