package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
)

// result is what a trial measured.
type result struct {
	time, cpu time.Duration
	peak      uint64
	requests  int64
	uncounted bool // the server does not count requests
	sent      int64
	capped    bool // stopped unfinished, so every figure is a lower bound
	note      string
}

// row is a contender's trials of one scenario on one endpoint.
type row struct {
	contender contender
	results   []result
	err       error
}

func (r *row) add(res result, err error) {
	r.results = append(r.results, res)
	r.err = err
	slices.SortFunc(r.results, func(a, b result) int { return cmp.Compare(a.time, b.time) })
}

// settled reports whether more trials would only cost time.
func (r *row) settled() bool { return r.err != nil || len(r.results) > 0 && r.results[0].capped }

func (r *row) isAgent() bool {
	return r.contender.isAgent() && !r.contender.baseline && !r.contender.plain
}

// middle is the trial of middle time, with the middle of the CPU times.
func (r *row) middle() result {
	byCPU := slices.SortedFunc(slices.Values(r.results), func(a, b result) int { return cmp.Compare(a.cpu, b.cpu) })
	middle := r.results[len(r.results)/2]
	middle.cpu = byCPU[len(byCPU)/2].cpu
	return middle
}

func printTable(w io.Writer, rows []*row, measures string) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\t\t%s\trange\tCPU\tpeak memory\trequests\t\n", measures)
	for _, r := range rows {
		if r.err != nil {
			fmt.Fprintf(table, "\t%s\tFAILED\t\t\t\t\t%v\n", r.contender, r.err)
			continue
		}
		m := r.middle()
		took := seconds(m.time)
		spread := ""
		requests := strconv.FormatInt(m.requests, 10)
		if m.capped {
			took = ">" + took
			m.note = "stopped at the cap, unfinished"
		}
		if n := len(r.results); n > 1 {
			spread = seconds(r.results[0].time) + "-" + seconds(r.results[n-1].time)
		}
		if m.uncounted {
			requests = "-"
		}
		fmt.Fprintf(table, "\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n",
			r.contender, took, spread, seconds(m.cpu), humanize.Bytes(m.peak), requests, m.note)
	}
	_ = table.Flush() // Nothing can be done about a closed stdout.
	printComparisons(w, rows)
}

// printComparisons sets the agent beside the fastest peer at its defaults, and beside the fastest of all.
func printComparisons(w io.Writer, rows []*row) {
	ours := slices.IndexFunc(rows, (*row).isAgent)
	if ours < 0 || rows[ours].err != nil {
		return
	}
	us := rows[ours]
	peers := slices.DeleteFunc(slices.Clone(rows), func(r *row) bool {
		return r.contender.isAgent() || r.err != nil || r.contender.program == floor.program
	})
	slices.SortStableFunc(peers, func(a, b *row) int { return cmp.Compare(a.middle().time, b.middle().time) })
	if i := slices.IndexFunc(peers, func(r *row) bool { return !r.contender.tuned }); i >= 0 {
		printRatios(w, "fastest peer at its defaults", peers[i], us)
	}
	if slices.ContainsFunc(peers, func(r *row) bool { return r.contender.tuned }) {
		printRatios(w, "fastest peer tuned or not", peers[0], us)
	}
	if i := slices.IndexFunc(rows, func(r *row) bool { return r != us && r.contender.isAgent() && r.err == nil }); i >= 0 {
		printRatios(w, "the other agent", rows[i], us)
	}
}

// printRatios prints the peer's figures as multiples of ours, so that more is better.
func printRatios(w io.Writer, class string, peer, us *row) {
	theirs := peer.middle()
	ours := us.middle()
	ratio := func(a, b float64) string {
		switch {
		case b == 0:
			return "-"
		case theirs.capped:
			return fmt.Sprintf(">%.2fx", a/b)
		}
		return fmt.Sprintf("%.2fx", a/b)
	}
	fmt.Fprintf(w, "  %s, over the agent: %s, time %s, CPU %s, memory %s, requests %s\n", class, peer.contender,
		ratio(theirs.time.Seconds(), ours.time.Seconds()), ratio(theirs.cpu.Seconds(), ours.cpu.Seconds()),
		ratio(float64(theirs.peak), float64(ours.peak)), ratio(float64(theirs.requests), float64(ours.requests)))
}

func seconds(d time.Duration) string {
	if d < 2*time.Second {
		return fmt.Sprintf("%.3fs", d.Seconds())
	}
	return fmt.Sprintf("%.2fs", d.Seconds())
}

// percentile picks by nearest rank from sorted times.
func percentile(sorted []time.Duration, percent int) time.Duration {
	return sorted[(percent*len(sorted)+99)/100-1]
}
