package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// mixedTree is the small files of a tree that also has large ones, renamed ones and some that fail.
var mixedTree = input{files: 10_000, perDir: 100, size: 8 << 10}

var (
	planGoroot        = planScenario("plan-goroot", input{goroot: true}, "")
	planGorootLimited = planScenario("plan-goroot-limited", input{goroot: true}, "25MB/s")
	planMixed         = planScenario("plan-mixed", mixedTree, "")
	planMixedLimited  = planScenario("plan-mixed-limited", mixedTree, "120MB/s")
)

// planned is the last line of agent plan.
type planned struct {
	Files, Bytes, Requests, Fail int64
	Seconds                      float64
}

// planScenario times the run that follows a plan. The plan probes the link, unless there is a limit to go by.
func planScenario(name string, in input, bandwidth string) scenario {
	return scenario{
		name: name, goal: "the plan's bytes exact, its requests within 1% and its time within 25%",
		input: in, work: alone, endpoints: "far", needsSink: true, measures: "real run",
		run: func(t *trial) (result, error) {
			if in == mixedTree {
				if err := t.mix(); err != nil {
					return result{}, err
				}
			}
			planFlags, runFlags := []string{"--probe"}, []string{}
			if bandwidth != "" {
				planFlags = []string{"-D", "bandwidth=" + bandwidth}
				runFlags = planFlags
			}
			_, plan, err := t.measurePlan(planFlags...)
			if err != nil {
				return result{}, err
			}
			cmd := t.job(t.work)
			cmd.Args = append(cmd.Args, runFlags...)
			r, err := t.measureWithFailures(cmd)
			if err != nil {
				return r, err
			}
			run, err := t.summary()
			off := func(planned, actual float64) float64 { return 100 * (planned/actual - 1) }
			r.note = fmt.Sprintf("plan: %d bytes (%+d), %d requests (%+.2f%%), %.2fs (%+.0f%%), %d failures",
				plan.Bytes, plan.Bytes-run.Bytes, plan.Requests, off(float64(plan.Requests), float64(r.requests)),
				plan.Seconds, off(plan.Seconds, r.time.Seconds()), plan.Fail)
			if err == nil && (plan.Bytes != run.Bytes || plan.Files != run.OK) {
				err = fmt.Errorf("the run sent %d files and %d bytes; %s", run.OK, run.Bytes, r.note)
			}
			return r, err
		},
	}
}

// mix gives the trial a tree of its own, of which a part has been synced and then renamed.
func (t *trial) mix() error {
	small := t.source.input
	large := input{files: 4, size: 256 << 20, sparse: true}.scaled(t.bench.options.scale)
	t.source = &tree{dir: filepath.Join(t.dir, "mixed")}
	write := func(in input, files int, folder string) error {
		in.files = files
		return in.write(filepath.Join(t.source.dir, folder), t.bench.options.seed)
	}
	if err := errors.Join(write(small, small.files/10, "old/small"), write(large, 1, "old/large")); err != nil {
		return err
	}
	if err := t.runUntimed(t.job(t.work)); err != nil {
		return err
	}
	tooLongForAKey := strings.Repeat(strings.Repeat("d", 200)+"/", 6)
	err := errors.Join(
		os.Rename(filepath.Join(t.source.dir, "old"), filepath.Join(t.source.dir, "renamed")),
		write(large, large.files, "large"), write(small, small.files, "small"), write(small, 20, tooLongForAKey))
	letSettle()
	return err
}

// measureWithFailures is measureCommand for a run in which some files may fail.
func (t *trial) measureWithFailures(cmd *exec.Cmd) (result, error) {
	r, err := t.measureCommand(cmd)
	if err != nil && strings.HasPrefix(err.Error(), "exit status 3") {
		return r, nil
	}
	return r, err
}

func (t *trial) measurePlan(flags ...string) (r result, plan planned, err error) {
	cmd := t.job(planning)
	cmd.Args = append(cmd.Args, flags...)
	r, err = t.measureWithFailures(cmd)
	if err == nil {
		err = json.Unmarshal([]byte(t.lastLine(`"type":"plan"`)), &plan)
	}
	return r, plan, err
}

// planRescan times a plan of a job that is up to date, and one before its first run.
var planRescan = scenario{
	name: "plan-rescan", goal: "at most 1.5 times a rescan, in flat memory",
	input: millionTree, work: alone, endpoints: "near", needsSink: true, measures: "plan",
	run: func(t *trial) (result, error) {
		first, _, err := t.measurePlan()
		if err != nil {
			return result{}, err
		}
		if err := t.runUntimed(t.job(t.work)); err != nil {
			return result{}, err
		}
		var plans, rescans []result
		for range 3 {
			scan, scanErr := t.measureRescan()
			plan, _, planErr := t.measurePlan()
			if err := errors.Join(scanErr, planErr); err != nil {
				return result{}, err
			}
			rescans = append(rescans, scan)
			plans = append(plans, plan)
		}
		plan, scan := middleOf(plans), middleOf(rescans)
		against := func(r result) string {
			return fmt.Sprintf("%.2fx the time, %.2fx the CPU", r.time.Seconds()/scan.time.Seconds(), r.cpu.Seconds()/scan.cpu.Seconds())
		}
		plan.note = fmt.Sprintf("%s of a rescan (%v, %s); before the first run %s, in %s",
			against(plan), scan.time.Round(time.Millisecond), humanize.Bytes(scan.peak), against(first), humanize.Bytes(first.peak))
		return plan, nil
	},
}

func middleOf(results []result) result {
	slices.SortFunc(results, func(a, b result) int { return cmp.Compare(a.time, b.time) })
	return (&row{results: results}).middle()
}
