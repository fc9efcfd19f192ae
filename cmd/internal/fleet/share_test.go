package fleet

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"sync-agent/syncer/calendar"
	"sync-agent/syncer/pace"
)

// crew is workers that send as fast as their shares allow, on synctest's clock, which starts at midnight.
type crew struct {
	t         *testing.T
	bandwidth calendar.Timetable
	members   atomic.Int64
	sent      atomic.Int64
	cutOff    atomic.Bool
}

// join returns what ends the worker's shard, and tells how that ended.
func (c *crew) join() (finish func() error) {
	limit := pace.NewLimit(pace.LimitOptions{Bandwidth: c.bandwidth, Zone: time.UTC})
	s := share{limit: limit, tell: func(int) {}, count: func(context.Context) (int, error) {
		if c.cutOff.Load() {
			return 0, errors.New("unreachable")
		}
		return int(c.members.Load()), nil
	}}
	c.members.Add(1)
	ctx, stop := context.WithCancel(c.t.Context())
	ended := make(chan error, 1)
	go func() {
		ended <- s.during(ctx, func(ctx context.Context) error {
			for limit.Take(ctx, pace.Sent, pace.MeteredChunk) == nil {
				c.sent.Add(pace.MeteredChunk)
			}
			return nil
		})
	}()
	finish = sync.OnceValue(func() error {
		stop()
		c.members.Add(-1)
		return <-ended
	})
	c.t.Cleanup(func() { _ = finish() })
	return finish
}

// wantSent takes the bounds in megabytes.
func (c *crew) wantSent(when string, within time.Duration, least, most float64) {
	c.t.Helper()
	before := c.sent.Load()
	time.Sleep(within)
	if sent := float64(c.sent.Load()-before) / 1e6; sent < least || sent > most {
		c.t.Errorf("%s: %.1f MB in %s, want %.1f to %.1f", when, sent, within, least, most)
	}
}

func TestWorkersTogetherKeepToTheBandwidthAndUseIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		firstMinute := calendar.Hours{Days: calendar.EveryDay, To: time.Minute}
		c := &crew{t: t, bandwidth: calendar.Timetable{{Hours: firstMinute, PerSecond: 6e6}, {Hours: calendar.Always(), PerSecond: 1e6}}}
		first := c.join()
		c.wantSent("alone", 10100*time.Millisecond, 60, 62)
		second := c.join()
		time.Sleep(time.Millisecond)
		third := c.join()
		c.wantSent("while two join", 2*time.Second, 10, 13.3)
		c.wantSent("with three", 10*time.Second, 59, 61)
		_ = first()
		time.Sleep(2 * shareInterval)
		c.wantSent("after one has left", 10*time.Second, 59, 61)
		time.Sleep(30 * time.Second)
		c.wantSent("in other hours", 10*time.Second, 9.8, 10.2)

		c.cutOff.Store(true)
		time.Sleep(silenceLimit + shareInterval)
		c.wantSent("once others may have their shares", 10*time.Second, 0, 0)
		for _, finish := range []func() error{second, third} {
			if err := finish(); !errors.Is(err, errLostTouch) {
				t.Errorf("the shard ended with %v", err)
			}
		}
	})
}

func TestAShardThatBeginsWhileTemporalIsSlowWaitsForItsShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &crew{t: t, bandwidth: calendar.Timetable{{Hours: calendar.Always(), PerSecond: 1e6}}}
		c.cutOff.Store(true)
		c.join()
		c.wantSent("without a count", silenceLimit/2, 0, 0)
		c.cutOff.Store(false)
		time.Sleep(2 * shareInterval)
		c.wantSent("with one", 10*time.Second, 9.8, 10.2)
	})
}
