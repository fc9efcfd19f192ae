package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
)

// growthFactor is how many times as large a shape's second input is as its first.
const growthFactor = 10

// growth runs each command that reads a job's past on inputs of several shapes, at two sizes.
var growth = scenario{
	name: "growth", goal: fmt.Sprintf("at most %d times the CPU time and the requests for %[1]d times the input", growthFactor),
	input: input{files: 1}, work: alone, endpoints: "near", needsSink: true, measures: "all",
	run: func(t *trial) (result, error) {
		began := time.Now()
		for _, s := range shapes {
			smaller, smallerErr := s.measure(t, t.bench.options.scale)
			larger, largerErr := s.measure(t, t.bench.options.scale*growthFactor)
			if err := errors.Join(smallerErr, largerErr); err != nil {
				return result{}, fmt.Errorf("%s: %w", s.name, err)
			}
			printGrowth(os.Stdout, s.name, smaller, larger)
		}
		return result{time: time.Since(began), uncounted: true}, nil
	},
}

// shape is a way in which a job's past can be large. Either its files or its runs grow.
type shape struct {
	name        string
	files, runs int
	growsInRuns bool
	// changes is the share of the files that each run finds edited, renamed or deleted.
	changes float64
	// folder picks one for a new file of a tree with that many.
	folder func(random *rand.Rand, files int) string
}

var shapes = []shape{
	{name: "many files", files: 3000, runs: 4, changes: 0.1, folder: bushyFolder},
	{name: "one flat folder", files: 3000, runs: 4, changes: 0.1, folder: func(*rand.Rand, int) string { return "" }},
	{name: "deep folders", files: 1000, runs: 4, changes: 0.1, folder: deepFolder},
	{name: "many runs", files: 1000, runs: 30, growsInRuns: true, changes: 0.01, folder: bushyFolder},
	{name: "many versions of one file", files: 10, runs: 50, growsInRuns: true, folder: bushyFolder},
}

func bushyFolder(random *rand.Rand, files int) string {
	n := random.IntN(1 + files/15)
	return fmt.Sprintf("project %d/year-%d/batch.%d", n%7, n%31, n)
}

func deepFolder(random *rand.Rand, files int) string {
	const deepest = 240
	return strings.Repeat("d/", random.IntN(min(1+files/50, deepest)))
}

// The share has all its files in one folder, and one of them changes before each run.
const (
	growingFolder = "share"
	busyFile      = growingFolder + "/busy"
)

// pastJob is a share and what its runs have stored.
type pastJob struct {
	*trial
	shape  shape
	random *rand.Rand
	names  []string
	// moments has a time after each run. The folder then is a copy of the share at the middle one.
	moments []time.Time
	then    string
}

// measure returns a result for each of pastCommands.
func (s shape) measure(t *trial, factor float64) (results []result, err error) {
	if s.growsInRuns {
		s.runs = max(int(float64(s.runs)*factor), 2)
	} else {
		s.files = max(int(float64(s.files)*factor), 2)
	}
	measureAll := func(own *trial) (result, error) {
		own.source = &tree{dir: filepath.Join(own.dir, "source")}
		job := &pastJob{trial: own, shape: s, random: rand.New(rand.NewPCG(t.bench.options.seed, 0)), then: filepath.Join(own.dir, "then")}
		if err := job.store(); err != nil {
			return result{}, err
		}
		for _, command := range pastCommands {
			r, err := command.measure(job)
			if err != nil {
				return r, fmt.Errorf("%s: %w", command.name, err)
			}
			results = append(results, r)
		}
		return result{}, nil
	}
	_, err = t.bench.runTrial(scenario{work: viewCatalog, run: measureAll}, t.kind, t.contender, t.source, 0)
	return results, err
}

func (j *pastJob) store() error {
	j.endpoint.sink.KeepVersions()
	j.endpoint.sink.ServeBodies(prefix, j.then)
	for run := range j.shape.runs {
		if err := j.change(); err != nil {
			return err
		}
		if err := j.runUntimed(j.withoutBrake(copySmall)); err != nil {
			return err
		}
		j.moments = append(j.moments, time.Now())
		if run != j.shape.runs/2 {
			continue
		}
		if err := j.runUntimed(j.command(contender{program: "cp"}, "-a", j.source.dir, j.then)); err != nil {
			return err
		}
	}
	return nil
}

// withoutBrake allows for weeks of deletions that come within a minute.
func (j *pastJob) withoutBrake(w work) *exec.Cmd {
	cmd := j.job(w)
	cmd.Args = append(cmd.Args, "-D", "maxDeletes=1000000")
	return cmd
}

// change fills the share the first time.
func (j *pastJob) change() error {
	for range int(float64(len(j.names)) * j.shape.changes) {
		if err := j.changeOne(&j.names[j.random.IntN(len(j.names))]); err != nil {
			return err
		}
	}
	for len(j.names) < j.shape.files {
		name := j.newName()
		j.names = append(j.names, name)
		if err := j.write(name); err != nil {
			return err
		}
	}
	return j.write(busyFile)
}

// changeOne mostly edits the file, and else renames it or puts another in its place.
func (j *pastJob) changeOne(name *string) error {
	choice := j.random.IntN(6)
	if choice > 1 {
		return j.write(*name)
	}
	former := filepath.Join(j.source.dir, *name)
	*name = j.newName()
	if err := j.write(*name); err != nil {
		return err
	}
	if choice == 0 {
		return os.Remove(former)
	}
	return os.Rename(former, filepath.Join(j.source.dir, *name))
}

func (j *pastJob) newName() string {
	return path.Join(growingFolder, j.shape.folder(j.random, j.shape.files), fmt.Sprintf("%x.txt", j.random.Uint64()))
}

func (j *pastJob) write(name string) error {
	file := filepath.Join(j.source.dir, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, fmt.Append(nil, j.random.Uint64()), 0o644)
}

var pastCommands = []struct {
	name    string
	measure func(*pastJob) (result, error)
}{
	{"plan", func(j *pastJob) (result, error) { return j.measureCommand(j.withoutBrake(planning)) }},
	{"restore --at", (*pastJob).measureRestoreAt},
	{"history", func(j *pastJob) (result, error) { return j.ask("", "history") }},
	{"history FOLDER", func(j *pastJob) (result, error) { return j.ask(growingFolder, "history") }},
	{"history FILE", func(j *pastJob) (result, error) { return j.ask(busyFile, "history", "--limit=0") }},
	{"prune", func(j *pastJob) (result, error) {
		return j.ask("", "prune", "--dry-run", "--deleted", fmt.Sprint("--keep=last=", j.shape.runs/2))
	}},
	{"mount", func(j *pastJob) (result, error) {
		return j.view(viewWorkload{timed: finding.timed, check: `test "$(cat "$3")" -ge "$(find "$2" -type f | wc -l)"`})
	}},
	{"mount --at", func(j *pastJob) (result, error) { return j.view(finding, j.atMiddle()) }},
	{"mount, .history", (*pastJob).measureHistoryFolder},
}

func (j *pastJob) atMiddle() string {
	return "--at=" + j.moments[j.shape.runs/2].Format(time.RFC3339Nano)
}

// ask times a command that takes a path in the bucket.
func (j *pastJob) ask(name string, args ...string) (result, error) {
	args = append(args, "--provider", j.endpoint.provider, "--endpoint", j.endpoint.url, j.contender.destination+"/"+name)
	return j.measureCommand(j.command(j.contender, args...))
}

func (j *pastJob) measureRestoreAt() (result, error) {
	restored := filepath.Join(j.dir, "restored")
	r, err := j.measureCommand(j.command(j.contender, append(j.flags(downloadPast), j.atMiddle(), j.contender.destination, restored)...))
	if err != nil {
		return r, err
	}
	return r, j.runUntimed(j.command(contender{program: "diff"}, "-r", j.then, restored))
}

// measureHistoryFolder looks for one file in each moment, as Previous Versions does, and goes through the last.
func (j *pastJob) measureHistoryFolder() (result, error) {
	time.Sleep(time.Second) // a moment's name is that of the next whole second
	var script strings.Builder
	var top string
	for _, moment := range j.moments {
		top = `"$1"/.history/` + moment.Add(time.Second).UTC().Format("@GMT-2006.01.02-15.04.05")
		fmt.Fprintf(&script, "test -s %s/%s; ", top, busyFile)
	}
	return j.view(viewWorkload{timed: script.String() + "find " + top + " -type f | wc -l", check: finding.check})
}

// view includes the CPU time and the requests that it takes to mount.
func (j *pastJob) view(workload viewWorkload, flags ...string) (result, error) {
	mounter := *j.trial
	mounter.contender.args = map[work][]string{viewCatalog: append([]string{"mount"}, flags...)}
	dir := filepath.Join(j.dir, fmt.Sprint("view-", j.random.Uint64()))
	before := j.endpoint.traffic().Requests
	server, unmount, err := mounter.mount(dir)
	if err != nil {
		return result{}, err
	}
	defer unmount()
	r, err := workload.measure(&mounter, server, dir)
	r.cpu += server.atRest.cpu
	r.requests = j.endpoint.traffic().Requests - before
	return r, err
}

func printGrowth(w io.Writer, shape string, smaller, larger []result) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\t%s\tCPU\t\trequests\t\tpeak memory\t\n", shape)
	for i, command := range pastCommands {
		a, b := smaller[i], larger[i]
		fmt.Fprintf(table, "\t  %s\t%s, %s\t%.1fx\t%d, %d\t%.1fx\t%s, %s\t%.1fx\n", command.name,
			seconds(a.cpu), seconds(b.cpu), b.cpu.Seconds()/a.cpu.Seconds(),
			a.requests, b.requests, float64(b.requests)/float64(a.requests),
			humanize.Bytes(a.peak), humanize.Bytes(b.peak), float64(b.peak)/float64(a.peak))
	}
	_ = table.Flush() // Nothing can be done about a closed stdout.
}
