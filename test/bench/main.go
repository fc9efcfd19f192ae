// Bench times the agent beside rclone, s5cmd and mc. Run it with `make bench`.
//
// A scenario is a piece of work, a contender is a program with its flags, and an endpoint is a server behind
// a network. A trial is one of each, with a fresh server and a fresh state, and counts only if every byte arrived.
// Contenders take turns, so that a noisy minute hits them alike.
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
	scale                       float64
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
	defer b.stopLake()
	var rows []*row
	for _, c := range b.contenders {
		if c.takesPart(s, kind) {
			rows = append(rows, &row{contender: c})
		}
	}
	for range b.options.runs {
		for _, r := range rows {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if !r.settled() {
				r.add(b.runTrial(s, kind, r.contender, source))
			}
		}
	}
	printTable(os.Stdout, rows, cmp.Or(s.measures, "wall"))
	if i := slices.IndexFunc(rows, (*row).isAgent); i >= 0 {
		return rows[i].err
	}
	return nil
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
