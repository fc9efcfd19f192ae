package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sync-agent/test/bench/sink"
	"sync-agent/test/rig/child"
)

// limitsSmall and limitsLarge compare the rates that the agent reaches with those that it is set to.
var (
	limitsSmall = limitsScenario("limits", input{files: 5000, perDir: 100, size: 32 << 10, unscaled: true},
		limit{setting: "bandwidth", perSecond: 2_000_000, jobs: 1},
		limit{setting: "totalBandwidth", perSecond: 2_000_000, jobs: 3},
		limit{setting: "requestsPerSecond", perSecond: 50, jobs: 1, requests: true},
		limit{setting: "totalRequestsPerSecond", perSecond: 200, jobs: 3, requests: true})
	limitsLarge = limitsScenario("limits-large", input{files: 8, size: 128 << 20, sparse: true, unscaled: true},
		limit{setting: "bandwidth", perSecond: 1_000_000, jobs: 1},
		limit{setting: "bandwidth", perSecond: 60_000_000, jobs: 1},
		limit{setting: "totalBandwidth", perSecond: 10_000_000, jobs: 3})
)

type limit struct {
	setting   string
	perSecond int64
	jobs      int
	requests  bool // or else bytes
}

const limitSpan = 10 * time.Second

func limitsScenario(name string, in input, limits ...limit) scenario {
	return scenario{
		name: name, goal: "each rate within 5% of its setting", input: in,
		work: limited, endpoints: "far", needsSink: true, measures: "span",
		run: func(t *trial) (result, error) {
			var notes []string
			for i, l := range limits {
				rate, err := t.rateUnder(l, fmt.Sprint("limit", i))
				if err != nil {
					return result{}, err
				}
				notes = append(notes, fmt.Sprintf("%s %d: %+.1f%%", l.setting, l.perSecond, 100*(rate/float64(l.perSecond)-1)))
			}
			return result{time: limitSpan, uncounted: true, note: strings.Join(notes, "; ")}, nil
		},
	}
}

// rateUnder measures from the first request on, so a burst at the start counts too.
func (t *trial) rateUnder(l limit, name string) (perSecond float64, err error) {
	// A link counts bytes as they leave the client; the sink counts only bodies that have arrived whole.
	link, err := sink.StartLink(sink.Network{}, t.endpoint.sink.Address())
	if err != nil {
		return 0, err
	}
	defer link.Close()
	value := fmt.Sprint(l.perSecond, "B/s")
	count := link.Sent
	if l.requests {
		value = fmt.Sprint(l.perSecond)
		count = func() int64 { return t.endpoint.sink.Traffic().Requests }
	}
	config := "jobs:\n"
	for job := range l.jobs {
		config += fmt.Sprintf("- {name: job%d, source: %q, destination: 's3://%s/%s/%[1]d'}\n", job, t.source.dir, bucket, name)
	}
	file := filepath.Join(t.dir, name+".yaml")
	if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
		return 0, err
	}
	before := count()
	process, err := child.Start(t.command(t.contender, slices.Concat(t.contender.args[limited], []string{
		"--config", file, "-D", l.setting + "=" + value, "--state", t.stateDir(), "--provider", t.endpoint.provider,
		"--endpoint", strings.Replace(t.endpoint.url, t.endpoint.sink.Address(), link.Address(), 1),
	})...))
	if err != nil {
		return 0, err
	}
	defer t.endpoint.sink.Reset()
	defer process.Kill()
	for count() == before && !process.Exited() {
		time.Sleep(time.Millisecond)
	}
	began := time.Now()
	time.Sleep(limitSpan)
	if process.Exited() {
		return 0, t.failure(errors.New("it ended before the measurement did"))
	}
	return float64(count()-before) / time.Since(began).Seconds(), nil
}
