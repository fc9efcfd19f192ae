package report

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"sync-agent/state/entry"
	"sync-agent/syncer"
)

// plainInterval spaces the lines of progress in a log.
const plainInterval = 5 * time.Second

// Gauge reads one job's progress. Live returns nil between runs.
type Gauge struct {
	Job  string
	Live func() *syncer.Live
}

// ShowProgress draws a bar for each job on a terminal, and elsewhere writes a
// plain line now and then, until stop is called.
func (c *Console) ShowProgress(gauges []Gauge) (stop func()) {
	meters := make([]*meter, len(gauges))
	for i, gauge := range gauges {
		meters[i] = &meter{Gauge: gauge}
	}
	if !term.IsTerminal(int(os.Stderr.Fd())) || os.Getenv("TERM") == "dumb" {
		return every(plainInterval, func() {
			for _, m := range meters {
				if _, text := m.read(); text != "" {
					c.Logf("%s: %s", entry.Printable(m.Job), text)
				}
			}
			_ = c.Flush() // the last Flush reports a failure
		})
	}
	display := mpb.New(mpb.WithOutput(os.Stderr))
	bars := make([]*mpb.Bar, len(meters))
	texts := make([]atomic.Pointer[string], len(meters))
	for i, m := range meters {
		texts[i].Store(new("starting"))
		bars[i] = display.New(1001, mpb.BarStyle(), mpb.BarRemoveOnComplete(),
			mpb.PrependDecorators(decor.Name(entry.Printable(m.Job), decor.WCSyncSpaceR)),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return *texts[i].Load() })))
	}
	c.redirect(display)
	stopReading := every(200*time.Millisecond, func() {
		for i, m := range meters {
			if share, text := m.read(); text != "" {
				texts[i].Store(&text)
				bars[i].SetCurrent(int64(share * 1000))
			}
		}
		if !term.IsTerminal(int(os.Stdout.Fd())) {
			_ = c.Flush() // the last Flush reports a failure
		}
	})
	return func() {
		stopReading()
		c.redirect(os.Stderr)
		for _, bar := range bars {
			bar.Abort(true)
		}
		display.Wait()
	}
}

func (c *Console) redirect(stderr io.Writer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stderr = stderr
}

func every(interval time.Duration, do func()) (stop func()) {
	stopped := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for ticks := time.Tick(interval); ; {
			select {
			case <-ticks:
				do()
			case <-stopped:
				return
			}
		}
	})
	return func() {
		close(stopped)
		running.Wait()
	}
}

// meter turns readings into a rate and the time left.
type meter struct {
	Gauge
	recent []reading // of about the last twenty seconds
}

type reading struct {
	at         time.Time
	sent, work int64
}

// fileCost is the bytes that a file counts for besides its size, so that a tail of
// small files does not look finished.
const fileCost = 64 << 10

func (m *meter) read() (share float64, text string) {
	live := m.Live()
	if live == nil {
		return 0, ""
	}
	files := live.Counts.Found
	left := live.QueuedBytes - live.DoneBytes + live.Outstanding*fileCost
	now := reading{at: time.Now(), sent: live.Counts.Bytes, work: live.DoneBytes + (live.Counts.OK+live.Counts.Adopted+live.Counts.Fail)*fileCost}
	if len(m.recent) == 0 {
		m.recent = []reading{{at: live.Began}}
	}
	for len(m.recent) > 1 && now.at.Sub(m.recent[0].at) > 20*time.Second {
		m.recent = m.recent[1:]
	}
	then := m.recent[0]
	m.recent = append(m.recent, now)
	seconds := now.at.Sub(then.at).Seconds()
	outlook := "stalled"
	switch speed := float64(now.work-then.work) / seconds; {
	case len(live.Troubles) > 0:
		outlook = "paused"
	case live.Scanning || now.work+left == 0:
		outlook = "scanning"
	case speed > 0:
		outlook = time.Duration(min(float64(left)/speed, 1e9)*float64(time.Second)).Round(time.Second).String() + " left"
	case now.work == 0:
		outlook = "starting"
	}
	return float64(now.work) / float64(max(now.work+left, 1)), fmt.Sprintf("%s/%s files, %s/%s, %s/s, %s",
		humanize.Comma(files), humanize.Comma(files+live.Outstanding), Bytes(live.DoneBytes), Bytes(live.QueuedBytes),
		Bytes(int64(float64(now.sent-then.sent)/seconds)), outlook)
}
