package report

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"sync-agent/syncer"
)

const (
	// rateSpan is the time over which a rate is averaged.
	rateSpan = 20 * time.Second
	// fileCost is the bytes that a file counts for besides its size, so that a tail of small files does not look finished.
	fileCost = 64 << 10
)

// meter turns a job's progress into a rate and the time left.
type meter struct {
	job    string
	live   func() *syncer.Live
	spared func() (files, bytes int64) // may be nil
	recent []reading
}

type reading struct {
	at     time.Time
	sent   int64
	work   int64 // bytes, and fileCost for each file
	spared int64 // of work
}

// read returns no text between runs.
func (m *meter) read() (share float64, text string) {
	live := m.live()
	if live == nil {
		return 0, ""
	}
	counts := &live.Counts
	now := reading{at: time.Now(), sent: counts.Bytes, work: live.DoneBytes + (counts.OK+counts.Adopted+counts.Fail)*fileCost}
	if m.spared != nil {
		files, bytes := m.spared()
		now.spared = bytes + files*fileCost
	}
	then := m.record(now, live.Began)
	seconds := now.at.Sub(then.at).Seconds()
	rate := float64(now.sent-then.sent) / seconds
	speed := float64(now.work-now.spared-(then.work-then.spared)) / seconds
	left := live.QueuedBytes - live.DoneBytes + live.Outstanding*fileCost

	share = float64(now.work) / float64(max(now.work+left, 1))
	text = fmt.Sprintf("%s/%s files, %s/%s, %s/s, %s",
		humanize.Comma(counts.Found), humanize.Comma(counts.Found+live.Outstanding),
		Bytes(live.DoneBytes), Bytes(live.QueuedBytes), Bytes(int64(rate)), estimate(live, now.work, left, speed))
	return share, text
}

// record keeps a reading, and returns the one to measure it from.
func (m *meter) record(now reading, began time.Time) reading {
	if len(m.recent) == 0 {
		m.recent = []reading{{at: began}}
	}
	for len(m.recent) > 1 && now.at.Sub(m.recent[0].at) > rateSpan {
		m.recent = m.recent[1:]
	}
	m.recent = append(m.recent, now)
	return m.recent[0]
}

// estimate is the time left, or why there is none to give.
func estimate(live *syncer.Live, done, left int64, speed float64) string {
	switch {
	case len(live.Troubles) > 0:
		return "paused"
	case live.Scanning || done+left == 0:
		return "scanning"
	case speed > 0:
		seconds := min(float64(left)/speed, 1e9) // much more would overflow a Duration
		return time.Duration(seconds*float64(time.Second)).Round(time.Second).String() + " left"
	case done == 0:
		return "starting"
	}
	return "stalled"
}
