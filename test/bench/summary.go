package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// outcome is a table of trials in brief. Those of several runs add up to a report.
type outcome struct {
	Scenario, Endpoint, Input string
	Title                     string // empty unless it is in the chart
	Agent                     figures
	Peer, Floor               *figures
	Notes                     []string
}

// figures are those of a contender's middle trial.
type figures struct {
	Name       string
	Time, CPU  time.Duration
	Peak       uint64
	Requests   string
	Runs       int
	Unfinished bool
}

func (r *row) figures() *figures {
	if r == nil {
		return nil
	}
	m := r.middle()
	return &figures{
		Name: r.contender.String(), Time: m.time, CPU: m.cpu, Peak: m.peak,
		Requests: m.requestCount(), Runs: len(r.results), Unfinished: m.capped,
	}
}

// over is how many times as long as the other it took.
func (f figures) over(other figures) float64 { return f.Time.Seconds() / other.Time.Seconds() }

// against gives the time, and its ratio to the agent's.
func (f figures) against(agent figures) (took, ratio string) {
	bound := ""
	if f.Unfinished {
		bound = ">"
	}
	return bound + seconds(f.Time), fmt.Sprintf("%s%.2fx", bound, f.over(agent))
}

func summarize(s scenario, kind endpointKind, source *tree, us *row, rows []*row) outcome {
	f := outcome{
		Scenario: s.name, Endpoint: kind.name, Input: source.String(), Agent: *us.figures(),
		Peer: fastestOf(rows, (*row).isRival).figures(), Floor: fastestOf(rows, (*row).isFloor).figures(),
	}
	if s.title != "" && kind.tls && kind.isSink() {
		f.Title = s.title + ", " + strings.NewReplacer("-tls", "", "-md5", ", with MD5").Replace(kind.name)
	}
	if s.measures != "" {
		f.Notes = append(f.Notes, "timed: "+s.measures)
	}
	for _, r := range rows {
		switch m := r.middle(); {
		case r.err != nil:
			f.Notes = append(f.Notes, fmt.Sprintf("%s failed: %.80v", r.contender, r.err))
		case r.unlike() != "":
			took, ratio := r.figures().against(f.Agent)
			f.Notes = append(f.Notes, fmt.Sprintf("%s %s: %s, %s", r.contender, r.unlike(), took, ratio))
		case m.note != "" && !m.capped:
			f.Notes = append(f.Notes, fmt.Sprintf("%s: %s", r.contender, m.note))
		}
	}
	return f
}

// record adds an outcome to the report in dir, in place of an earlier one for the same work, and writes that anew.
func record(dir string, latest outcome) error {
	var outcomes []outcome
	kept, err := os.ReadFile(filepath.Join(dir, "results.json"))
	if err == nil {
		err = json.Unmarshal(kept, &outcomes)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("read the earlier results: %w", err)
	}
	same := func(f outcome) bool {
		return f.Scenario == latest.Scenario && f.Endpoint == latest.Endpoint && f.Input == latest.Input
	}
	outcomes = append(slices.DeleteFunc(outcomes, same), latest)
	place := func(f outcome) int {
		return slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == f.Scenario })
	}
	slices.SortStableFunc(outcomes, func(a, b outcome) int { return cmp.Compare(place(a), place(b)) })
	if kept, err = json.MarshalIndent(outcomes, "", "\t"); err != nil {
		return err
	}
	var table, chart bytes.Buffer
	writeMarkdown(&table, outcomes)
	drawChart(&chart, outcomes)
	return errors.Join(
		os.MkdirAll(dir, 0o755),
		os.WriteFile(filepath.Join(dir, "results.json"), kept, 0o644),
		os.WriteFile(filepath.Join(dir, "results.md"), table.Bytes(), 0o644),
		os.WriteFile(filepath.Join(dir, "speed.svg"), chart.Bytes(), 0o644))
}

// writeMarkdown gives each ratio as the other's time over the agent's.
func writeMarkdown(w io.Writer, outcomes []outcome) {
	line := func(cells ...string) { fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | ")) }
	headings := []string{
		"Scenario", "Input", "Endpoint", "Runs", "Agent", "CPU", "Peak", "Requests",
		"Fastest peer", "Time", "CPU", "Ratio", "Bare loop", "Ratio", "Notes",
	}
	line(headings...)
	line(slices.Repeat([]string{"---"}, len(headings))...)
	for _, f := range outcomes {
		us := f.Agent
		var peer, peerTime, peerCPU, peerRatio, floorTime, floorRatio string
		if f.Peer != nil {
			peer = f.Peer.Name
			peerCPU = seconds(f.Peer.CPU)
			peerTime, peerRatio = f.Peer.against(us)
		}
		if f.Floor != nil {
			floorTime, floorRatio = f.Floor.against(us)
		}
		line("`"+f.Scenario+"`", f.Input, f.Endpoint, strconv.Itoa(us.Runs),
			seconds(us.Time), seconds(us.CPU), humanize.Bytes(us.Peak), us.Requests,
			peer, peerTime, peerCPU, peerRatio, floorTime, floorRatio, strings.Join(f.Notes, "; "))
	}
}
