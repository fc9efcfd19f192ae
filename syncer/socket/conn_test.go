package socket

import (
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
		endpoint := pace.NewEndpoint(pace.Options{StallTimeout: time.Minute})
		start := time.Now()
		ours, theirs := net.Pipe()
		defer ours.Close()
		go func() { _, _ = io.Copy(io.Discard, theirs) }() // until ours is closed
		request := newConn(ours, endpoint)
		for _, want := range []bool{false, false, true} {
			time.Sleep(40 * time.Second)
			_, err := request.Write([]byte("x"))
			if err != nil || (pace.Endpoints{endpoint}).Crawling(start) != want {
				t.Fatalf("after %s: %v; want crawling to be %v", time.Since(start), err, want)
			}
		}
	})
}

func TestWaitingForALimitIsNoStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		bandwidth := calendar.Timetable{{Hours: calendar.Always(), PerSecond: 10e3}}
		limit := pace.NewLimit(pace.LimitOptions{Bandwidth: bandwidth, Zone: time.UTC})
		endpoint := pace.NewEndpoint(pace.Options{StallTimeout: time.Second, Meters: []pace.Meter{limit}})
		c := newConn(near, endpoint)
		defer c.Close()
		go func() {
			_, _ = far.Write([]byte("continue"))
			_, _ = io.CopyN(io.Discard, far, 4*pace.MeteredChunk)
			_, _ = far.Write([]byte("done"))
		}()
		// With the burst used up, the write is in the meter when the read begins.
		_ = endpoint.Meters[0].Take(t.Context(), pace.Sent, pace.MeteredChunk)
		go func() { _, _ = c.Write(make([]byte, 4*pace.MeteredChunk)) }()
		synctest.Wait()
		if _, err := io.ReadFull(c, make([]byte, len("continuedone"))); err != nil {
			t.Error(err)
		}
	})
}
