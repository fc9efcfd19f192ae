package main

import (
	"fmt"
	"os/exec"
	"slices"
)

// work is a kind of job, for which each contender has its command.
type work int

const (
	copySmall      work = iota // a first upload of many files
	copyLarge                  // a first upload of a few large files
	rescan                     // a run with nothing to send
	watch                      // following changes
	listen                     // following changes, with the status page on
	limited                    // a run under a rate limit
	viewJob                    // a mount of what a job has sent
	viewBucket                 // a mount of a bucket
	viewCatalog                // a mount of a bucket that has a catalog
	viewAlone                  // a job's view, with no peer to compare
	check                      // comparing the source with the bucket
	checkDeep                  // the same, by every byte of both
	download                   // from the bucket to a directory
	downloadPast               // the same, for a past moment
	relay                      // from one server to another
	hdfsSmallFiles             // copySmall, from HDFS
	hdfsLargeFiles             // copyLarge, from HDFS
	sharded                    // a run of agent-fleet
	planning                   // agent plan
	alone                      // a one-off run, with no peer to compare
)

// Everything goes to the same place.
const (
	bucket = "bench"
	folder = "data"
	prefix = folder + "/"
)

// contender is a program with its flags. It sits out the work for which it has none.
type contender struct {
	program     string
	tuned       bool
	plain       bool // the agent without a catalog
	baseline    bool // another build of the agent
	destination string
	args        map[work][]string // what goes before the source and the destination
}

func (c contender) String() string {
	switch {
	case c.tuned:
		return c.program + "-tuned"
	case c.baseline:
		return "baseline"
	case c.plain:
		return "no-catalog"
	}
	return c.program
}

func (c contender) isAgent() bool { return c.program == agent.program }

// takesPart reports whether the contender runs the scenario on that kind of endpoint.
func (c contender) takesPart(s scenario, kind endpointKind) bool {
	if c.args[s.work] == nil {
		return false
	}
	if c.program == floor.program {
		return s.hasFloor && kind.isSink()
	}
	return true
}

var contenders = []contender{agent, rclone, s5cmd, mc, rcloneTuned, s5cmdTuned, floor, noCatalog}

var (
	agent = contender{program: "agent", destination: "s3://" + bucket + "/" + folder, args: map[work][]string{
		copySmall:    {"sync", "--once", "--json"},
		copyLarge:    {"sync", "--once", "--json"},
		rescan:       {"sync", "--once", "--json"},
		watch:        {"sync", "--json", "-D", "rescanInterval=0"},
		listen:       {"sync", "-D", "listen=127.0.0.1:0"},
		limited:      {"sync", "--once"},
		check:        {"verify", "--json"},
		checkDeep:    {"verify", "--json", "--deep"},
		download:     {"sync", "--once", "--json"},
		downloadPast: {"restore", "--json"},
		relay:        {"sync", "--once", "--json"},
		alone:        {"sync", "--once", "--json"},
		planning:     {"plan", "--json"},
		sharded:      {"run", "--json"},
		viewJob:      {"mount"},
		viewBucket:   {"mount"},
		viewCatalog:  {"mount"},
		viewAlone:    {"mount"},

		hdfsSmallFiles: {"sync", "--once", "--json"},
		hdfsLargeFiles: {"sync", "--once", "--json"},
	}}
	baseline  = contender{program: agent.program, baseline: true, destination: agent.destination, args: agent.args}
	noCatalog = contender{program: agent.program, plain: true, destination: agent.destination, args: map[work][]string{
		copySmall: {"sync", "--once", "--json", "-D", "catalog=false"},
	}}
	rclone = contender{program: "rclone", destination: "remote:" + bucket + "/" + folder, args: map[work][]string{
		copySmall: {"copy"},
		copyLarge: {"copy"},
		rescan:    {"copy"},
		check:     {"check"},
		checkDeep: {"check", "--download"},
		download:  {"copy"},
		relay:     {"copy"},
	}}
	rcloneTuned = contender{program: "rclone", tuned: true, destination: rclone.destination, args: map[work][]string{
		copySmall: {"copy", "--transfers=256", "--s3-no-head", "--no-check-dest"},
		copyLarge: {
			"copy", "--transfers=256", "--s3-no-head", "--no-check-dest", "--s3-upload-concurrency=32", "--s3-chunk-size=16M",
		},
		rescan:         {"copy", "--size-only", "--fast-list"},
		hdfsSmallFiles: {"copy", "--transfers=256", "--checkers=64", "--s3-no-head", "--no-check-dest"},
		hdfsLargeFiles: {
			"copy", "--s3-no-head", "--no-check-dest", "--s3-upload-concurrency=32", "--s3-chunk-size=16M", "--multi-thread-streams=32",
		},
		viewJob:      rcloneMount,
		viewBucket:   rcloneMount,
		check:        {"check", "--checkers=64"},
		checkDeep:    {"check", "--download", "--checkers=256", "--fast-list", "--buffer-size=0"},
		downloadPast: {"copy", "--checkers=64", "--transfers=256", "--use-server-modtime", "--s3-no-head-object", "--no-check-dest"},
	}}
	// For a first copy, cp is much faster than s5cmd's sync.
	s5cmd = contender{program: "s5cmd", destination: "s3://" + bucket + "/" + prefix, args: map[work][]string{
		copySmall: {"cp"},
		copyLarge: {"cp"},
		rescan:    {"sync"},
		download:  {"cp"}, // it takes one endpoint, and so cannot relay
	}}
	s5cmdTuned = contender{program: "s5cmd", tuned: true, destination: s5cmd.destination, args: map[work][]string{
		copyLarge: {"cp", "-c", "32", "-p", "16"},
	}}
	// The floor is no peer. It runs only against the sink, which asks nothing more of it.
	floor = contender{program: "floor", destination: bucket + "/" + folder, args: map[work][]string{
		copySmall: {"put"},
		copyLarge: {"put"},
		rescan:    {"stat"},
		download:  {"get"},

		hdfsSmallFiles: {"read"},
		hdfsLargeFiles: {"read"},
	}}
	mc = contender{program: "mc", destination: "remote/" + bucket + "/" + folder, args: map[work][]string{
		copySmall: {"mirror", "--quiet"},
		copyLarge: {"mirror", "--quiet"},
		rescan:    {"mirror", "--quiet"},
		download:  {"mirror", "--quiet"},
		relay:     {"mirror", "--quiet"},
		watch:     {"mirror", "--quiet", "--watch"},
	}}
)

func installed(all []contender) []contender {
	return slices.DeleteFunc(slices.Clone(all), func(c contender) bool {
		if _, err := exec.LookPath(c.program); err == nil || c.isAgent() {
			return false
		}
		fmt.Printf("%s is left out: %s is not on PATH\n", c, c.program)
		return true
	})
}
