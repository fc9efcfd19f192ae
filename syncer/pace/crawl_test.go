package pace

import (
	"context"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyARequestThatOutlastsTheStallTimeoutCrawls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link, start := NewLink(Options{StallTimeout: time.Minute}), time.Now()
		ours, theirs := net.Pipe()
		defer ours.Close()
		go func() { _, _ = io.Copy(io.Discard, theirs) }() // until ours is closed
		dial := func(context.Context, string, string) (net.Conn, error) { return ours, nil }
		request, _ := link.Transport(dial, nil).DialContext(t.Context(), "", "") // dial cannot fail
		for _, want := range []bool{false, false, true} {
			time.Sleep(40 * time.Second)
			if _, err := request.Write([]byte("x")); err != nil || (Links{link}).Crawling(start) != want {
				t.Fatalf("after %s: %v; want crawling to be %v", time.Since(start), err, want)
			}
		}
	})
}
