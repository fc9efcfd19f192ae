package main

import (
	"fmt"
	"os"
	"strings"
)

// These ask a bucket with ten versions of each file about its past, from a machine with no state or cache.
var (
	historyTimeline = historyScenario("history", timeline, (*trial).measureTimeline)
	historyFile     = historyScenario("history-file", fileVersions, (*trial).measureFileVersions)
)

func historyScenario(name string, w work, run func(*trial) (result, error)) scenario {
	return scenario{
		name: name, goal: "no slower than restic", input: small.input, work: w,
		endpoints: "far-tls", stock: longHistory, needsSink: true, run: run,
	}
}

func (t *trial) measureTimeline() (result, error) {
	if t.contender.isAgent() {
		return t.measureAnswer(`"type":"oldest"`, 1, t.contender.destination)
	}
	return t.measureAnswer(`"short_id"`, manyVersions)
}

func (t *trial) measureFileVersions() (result, error) {
	name := "/" + t.source.files[len(t.source.files)/2].name
	if t.contender.isAgent() {
		return t.measureAnswer(`"type":"version"`, manyVersions, t.contender.destination+name)
	}
	return t.measureAnswer(`"hits":1`, manyVersions, name)
}

// measureAnswer counts only if the output has a mark so many times.
func (t *trial) measureAnswer(mark string, want int, subject ...string) (result, error) {
	t.loseState()
	r, err := t.measureCommand(t.command(t.contender, append(t.flags(t.work), subject...)...))
	if err != nil || r.capped {
		return r, err
	}
	output, err := os.ReadFile(t.output.Name())
	if got := strings.Count(string(output), mark); err == nil && got != want {
		err = t.failure(fmt.Errorf("it printed %s %d times, not %d", mark, got, want))
	}
	return r, err
}
