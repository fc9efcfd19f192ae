package socket

import (
	"context"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"sync-agent/syncer/calendar"
	"sync-agent/syncer/pace"
)

func TestOnlyARequestThatOutlastsTheStallTimeoutCrawls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		endpoint, start := pace.NewEndpoint(pace.Options{StallTimeout: time.Minute}), time.Now()
		ours, theirs := net.Pipe()
		defer ours.Close()
		go func() { _, _ = io.Copy(io.Discard, theirs) }() // until ours is closed
		dial := func(context.Context, string, string) (net.Conn, error) { return ours, nil }
		request, _ := Transport(endpoint, dial, nil).DialContext(t.Context(), "", "") // dial cannot fail
		for _, want := range []bool{false, false, true} {
			time.Sleep(40 * time.Second)
			if _, err := request.Write([]byte("x")); err != nil || (pace.Endpoints{endpoint}).Crawling(start) != want {
				t.Fatalf("after %s: %v; want crawling to be %v", time.Since(start), err, want)
			}
		}
	})
}

func TestWaitingForALimitIsNoStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		limit := pace.NewLimit(pace.LimitOptions{Bandwidth: calendar.Timetable{{Hours: calendar.Always(), PerSecond: 10e3}}, Zone: time.UTC})
		endpoint := pace.NewEndpoint(pace.Options{StallTimeout: time.Second, Meters: []pace.Meter{limit}})
		c, _ := Transport(endpoint, func(context.Context, string, string) (net.Conn, error) { return near, nil }, nil).DialContext(t.Context(), "", "")
		defer c.Close()
		go func() {
			_, _ = far.Write([]byte("continue"))
			_, _ = io.CopyN(io.Discard, far, 4*pace.MeteredChunk)
			_, _ = far.Write([]byte("done"))
		}()
		// With the savings spent, the write is in the meter when the read begins.
		_ = endpoint.Meters[0].Take(t.Context(), pace.Sent, pace.MeteredChunk)
		go func() { _, _ = c.Write(make([]byte, 4*pace.MeteredChunk)) }()
		synctest.Wait()
		if _, err := io.ReadFull(c, make([]byte, len("continuedone"))); err != nil {
			t.Error(err)
		}
	})
}
