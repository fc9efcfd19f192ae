// Bench times the agent beside rclone, s5cmd, mc and restic. Run it with `make bench`.
//
// A scenario is a piece of work, a contender is a program with its flags, and an endpoint is a server behind
// a network. A trial is one of each, and counts only if every byte arrived. It has a fresh server, unless it only
// reads a stock. Contenders take turns, so that a noisy minute hits them alike.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"sync-agent/test/rig/s3server"
)

type options struct {
	scenarios, endpoints, tools string
	agent, baseline, scratch    string
	runs                        int
	scale, behind               float64
	untuned                     bool
	report                      string
	seed                        uint64
	limit                       time.Duration
}

func main() {
	var o options
	flag.StringVar(&o.scenarios, "scenarios", "", "comma-separated `names` (default all): "+names(scenarios))
	flag.StringVar(&o.endpoints, "endpoints", "", "comma-separated `names` (default each scenario's own): "+names(endpointKinds))
	flag.StringVar(&o.tools, "tools", "", "comma-separated `names` (default all that are on PATH): "+names(contenders))
	flag.StringVar(&o.agent, "agent", "bin/agent", "`path` of the agent")
	flag.StringVar(&o.baseline, "baseline", "", "`path` of another build of the agent, to run beside it")
	flag.StringVar(&o.scratch, "scratch", "", "`folder` that keeps the inputs between runs (default a temporary one)")
	flag.IntVar(&o.runs, "runs", 3, "trials of each contender; the middle one is shown")
	flag.Float64Var(&o.scale, "scale", 1, "factor on the number of small files and the size of large ones")
	flag.Uint64Var(&o.seed, "seed", 1, "seed of the inputs")
	flag.DurationVar(&o.limit, "cap", 2*time.Minute, "time after which a peer is stopped")
	flag.Float64Var(&o.behind, "behind", 1.25, "stop a peer at this `multiple` of the fastest peer's time; 0 for never")
	flag.BoolVar(&o.untuned, "untuned", false, "also run peers at their defaults where they have been tuned")
	flag.StringVar(&o.report, "report", "", "`folder` for a table and a chart of the results, with those of earlier runs")
	flag.Parse()

	var err error
	if os.Getenv(measureVariable) != "" {
		err = measureChild(o.limit, flag.Args())
	} else {
		err = run(o)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// bench is what all trials share.
type bench struct {
	options    options
	contenders []contender
	cert       *s3server.Certificate
	trials     string // holds what lasts for one trial
	source     *tree  // the latest input
	lake       *lake  // nil unless a scenario has put that in HDFS
	stocked    stocked
	discarded  []string // folders to remove when the table is done
}

func run(o options) error {
	chosenScenarios, scenarioErr := choose(scenarios, o.scenarios)
	chosenContenders, contenderErr := choose(contenders, o.tools)
	_, endpointErr := choose(endpointKinds, o.endpoints)
	if err := errors.Join(scenarioErr, contenderErr, endpointErr); err != nil {
		return err
	}
	if o.runs < 1 || o.scale <= 0 || flag.NArg() > 0 {
		return errors.New("-runs and -scale must be positive, and there are no arguments besides flags")
	}
	debug.SetGCPercent(400) // The sink lives here, and its collector would compete with the client.

	if o.scratch != "" {
		if err := os.MkdirAll(o.scratch, 0o755); err != nil {
			return err
		}
	}
	trials, err := os.MkdirTemp(o.scratch, "bench")
	if err != nil {
		return err
	}
	defer removeAll(trials)
	// Ctrl-C also ends the running trial's processes. Stopping after it leaves no gigabytes behind.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop) // A second one is fatal.
	o.scratch = cmp.Or(o.scratch, trials)
	b := &bench{options: o, contenders: installed(chosenContenders), trials: trials}
	if o.baseline != "" {
		b.contenders = append(b.contenders, baseline)
	}
	if b.cert, err = s3server.NewCertificate(filepath.Join(trials, "tls")); err != nil {
		return err
	}

	defer b.dropStock()

	fmt.Printf("%s/%s, %d cores; scale %g, seed %d, the middle of %d runs; peers stopped after %v\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), o.scale, o.seed, o.runs, o.limit)
	return b.compareAll(ctx, chosenScenarios)
}

// compareAll prints a table for each scenario on each of its endpoints, and goes on after a failure.
func (b *bench) compareAll(ctx context.Context, chosen []scenario) error {
	var failures []error
	for _, s := range chosen {
		kinds, err := choose(endpointKinds, cmp.Or(b.options.endpoints, s.endpoints))
		failures = append(failures, err)
		for _, kind := range kinds {
			err := b.compare(ctx, s, kind)
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if err != nil {
				failures = append(failures, fmt.Errorf("%s, %s: %w", s, kind, err))
			}
		}
	}
	return errors.Join(failures...)
}

// compare prints one table. A peer's failure is a finding; the agent's is an error.
func (b *bench) compare(ctx context.Context, s scenario, kind endpointKind) error {
	if reason := kind.unfitFor(s); reason != "" {
		fmt.Printf("\n%s, %s: not run, as %s\n", s, kind, reason)
		return nil
	}
	source, err := b.tree(s.input)
	if err != nil {
		return err
	}
	fmt.Printf("\n%s, %s: %s. Goal: %s\n", s, kind, source, s.goal)
	b.keepStockFor(s.stock, kind, source)
	defer b.stopLake()
	defer b.removeDiscarded()
	rows := b.entrants(s)
	for range b.options.runs {
		for _, r := range rows {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			cutoff := b.cutoff(s, r, rows)
			if r.settled(cutoff) {
				continue
			}
			if len(r.results) > 0 { // A peer that is still in the race may have a slow run.
				cutoff = 0
			}
			r.add(b.runTrial(s, kind, r.contender, source, cutoff))
		}
	}
	printTable(os.Stdout, rows, cmp.Or(s.measures, "wall"))
	ours := slices.IndexFunc(rows, (*row).isAgent)
	switch {
	case ours < 0:
		return nil
	case rows[ours].err != nil || b.options.report == "":
		return rows[ours].err
	}
	return record(b.options.report, summarize(s, kind, source, rows[ours], rows))
}

// entrants are in the order of contenders. Unless asked for, the agent without a catalog is left out, and so is
// a peer at its defaults where it has been tuned.
func (b *bench) entrants(s scenario) (rows []*row) {
	for _, c := range b.contenders {
		tuned := func(other contender) bool { return other.tunes(c) && other.takesPart(s) }
		optional := c.plain || slices.ContainsFunc(b.contenders, tuned)
		asked := b.options.tools != "" || b.options.untuned && c.isPeer()
		if (asked || !optional) && c.takesPart(s) {
			rows = append(rows, &row{contender: c, work: s.work})
		}
	}
	return rows
}

// cutoff is the time after which a peer can no longer be the fastest, or zero if it must finish.
func (b *bench) cutoff(s scenario, r *row, rows []*row) time.Duration {
	fastest := fastestOf(rows, (*row).isRival)
	if fastest == nil || fastest == r || !r.isRival() || s.measures != "" || b.options.behind == 0 {
		return 0
	}
	const jitter = 200 * time.Millisecond
	return time.Duration(b.options.behind*float64(fastest.middle().time)) + jitter
}

// discard removes a trial's folder. One that may have many files waits for the end of the table, because ext4 without
// a journal is slow to create files for some seconds after many have been deleted.
func (b *bench) discard(dir string, files int) {
	if files < 1000 {
		removeAll(dir)
		return
	}
	b.discarded = append(b.discarded, dir)
}

func (b *bench) removeDiscarded() {
	for _, dir := range b.discarded {
		removeAll(dir)
	}
	b.discarded = nil
}

func names[T fmt.Stringer](all []T) string {
	var list []string
	for _, item := range all {
		list = append(list, item.String())
	}
	return strings.Join(list, ", ")
}

// choose returns the items in a comma-separated list of names, or all if it is empty.
func choose[T fmt.Stringer](all []T, list string) ([]T, error) {
	if list == "" {
		return all, nil
	}
	var chosen []T
	for name := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(all, func(item T) bool { return item.String() == strings.TrimSpace(name) })
		if i < 0 {
			return nil, fmt.Errorf("%q is none of %s", name, names(all))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

func removeAll(path string) {
	if err := os.RemoveAll(path); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
	}
}
