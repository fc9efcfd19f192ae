package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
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
	capped    bool   // stopped unfinished, so every figure is a lower bound
	unlike    string // how the work turned out to differ from the agent's
	note      string
}

func (r result) requestCount() string {
	if r.uncounted {
		return "-"
	}
	return strconv.FormatInt(r.requests, 10)
}

// row is a contender's trials of one scenario on one endpoint.
type row struct {
	contender contender
	work      work
	results   []result
	err       error
}

func (r *row) add(res result, err error) {
	r.results = append(r.results, res)
	r.err = err
	slices.SortFunc(r.results, func(a, b result) int { return cmp.Compare(a.time, b.time) })
}

// settled reports whether more trials would only cost time.
func (r *row) settled(cutoff time.Duration) bool {
	if len(r.results) == 0 {
		return false
	}
	best := r.results[0]
	return r.err != nil || best.capped || cutoff > 0 && best.time > cutoff
}

func (r *row) isAgent() bool { return r.contender.String() == agent.program }

func (r *row) isFloor() bool { return r.contender.isFloor() }

// isRival reports whether the row is a peer's that does the agent's work.
func (r *row) isRival() bool { return r.contender.isPeer() && r.unlike() == "" }

// unlike says how a peer's work differs from the agent's, if it does.
func (r *row) unlike() string {
	if len(r.results) == 0 {
		return r.contender.unlike[r.work]
	}
	return cmp.Or(r.contender.unlike[r.work], r.results[0].unlike)
}

// fastestOf returns the fastest of the wanted rows that have a result, or nil.
func fastestOf(rows []*row, wanted func(*row) bool) (fastest *row) {
	for _, r := range rows {
		if r.err != nil || len(r.results) == 0 || !wanted(r) {
			continue
		}
		if fastest == nil || r.middle().time < fastest.middle().time {
			fastest = r
		}
	}
	return fastest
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
		if m.capped {
			took = ">" + took
			m.note = "stopped unfinished"
		}
		if r.unlike() != "" {
			m.note = strings.TrimSuffix("not compared, as it "+r.unlike()+"; "+m.note, "; ")
		}
		if n := len(r.results); n > 1 {
			spread = seconds(r.results[0].time) + "-" + seconds(r.results[n-1].time)
		}
		fmt.Fprintf(table, "\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n",
			r.contender, took, spread, seconds(m.cpu), humanize.Bytes(m.peak), m.requestCount(), m.note)
	}
	_ = table.Flush() // Nothing can be done about a closed stdout.
	printComparisons(w, rows)
}

func printComparisons(w io.Writer, rows []*row) {
	us := fastestOf(rows, (*row).isAgent)
	compare := func(class string, wanted func(*row) bool) {
		if them := fastestOf(rows, wanted); us != nil && them != nil {
			printRatios(w, class, them, us)
		}
	}
	compare("fastest peer", (*row).isRival)
	compare("bare loop", (*row).isFloor)
	compare("the other agent", func(r *row) bool { return r != us && r.contender.isAgent() })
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
