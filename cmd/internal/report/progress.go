package report

import (
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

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
	// Spared, if set, is the part of what is done that took no time, and so says nothing of the time left.
	Spared func() (files, bytes int64)
}

// ShowProgress draws a bar for each job on a terminal, and elsewhere writes a
// plain line now and then, until stop is called.
func (c *Console) ShowProgress(gauges []Gauge) (stop func()) {
	meters := make([]*meter, len(gauges))
	for i, gauge := range gauges {
		meters[i] = &meter{job: entry.Printable(gauge.Job), live: gauge.Live, spared: gauge.Spared}
	}
	if term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb" {
		return c.drawBars(meters)
	}
	return every(plainInterval, func() {
		for _, m := range meters {
			if _, text := m.read(); text != "" {
				c.Logf("%s: %s", m.job, text)
			}
		}
		_ = c.Flush() // the last Flush reports a failure
	})
}

// barSteps is a bar's length. Its total is one more, so that it stays until the run has ended.
const barSteps = 1000

func (c *Console) drawBars(meters []*meter) (stop func()) {
	display := mpb.New(mpb.WithOutput(os.Stderr))
	bars := make([]*mpb.Bar, len(meters))
	texts := make([]atomic.Pointer[string], len(meters))
	for i, m := range meters {
		texts[i].Store(new("starting"))
		bars[i] = display.New(barSteps+1, mpb.BarStyle(), mpb.BarRemoveOnComplete(),
			mpb.PrependDecorators(decor.Name(m.job, decor.WCSyncSpaceR)),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return *texts[i].Load() })))
	}
	c.redirect(display)
	stopReading := every(200*time.Millisecond, func() {
		for i, m := range meters {
			if share, text := m.read(); text != "" {
				texts[i].Store(&text)
				bars[i].SetCurrent(int64(share * barSteps))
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
		ticks := time.Tick(interval)
		for {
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
