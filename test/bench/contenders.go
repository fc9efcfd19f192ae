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
	viewLarge                  // the same, to read a large file
	viewBucket                 // a mount of a bucket
	viewCatalog                // a mount of a bucket that has a catalog
	viewAlone                  // a job's view, with no peer to compare
	check                      // comparing the source with the bucket
	checkDeep                  // the same, by every byte of both
	downloadSmall              // many files, from the bucket to a directory
	downloadLarge              // a few large ones
	downloadPast               // downloadSmall, for a past moment
	relaySmall                 // many objects, from one server to another
	relayLarge                 // a few large ones
	mirrorRenamed              // a run that deletes, after a folder was renamed
	timeline                   // listing the moments of a bucket's past
	fileVersions               // listing the versions of one file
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
	md5         bool // mc with --md5
	plain       bool // the agent without a catalog
	baseline    bool // another build of the agent
	destination string
	args        map[work][]string // what goes before the source and the destination
	env         []string
	unlike      map[work]string // why its time is shown but not compared
}

func (c contender) String() string {
	switch {
	case c.baseline:
		return "baseline"
	case c.plain:
		return "no-catalog"
	}
	name := c.program
	if c.tuned {
		name += "-tuned"
	}
	if c.md5 {
		name += "-md5"
	}
	return name
}

func (c contender) isAgent() bool { return c.program == agent.program }

func (c contender) isFloor() bool { return c.program == floor.program }

func (c contender) isRestic() bool { return c.program == resticTuned.program }

func (c contender) isPeer() bool { return !c.isAgent() && !c.isFloor() }

// tunes reports whether c is the other contender with better flags.
func (c contender) tunes(other contender) bool {
	return c.tuned && !other.tuned && c.program == other.program
}

// takesPart reports whether the contender runs the scenario.
func (c contender) takesPart(s scenario) bool {
	switch {
	case c.args[s.work] == nil:
		return false
	case c.isFloor():
		return s.hasFloor
	}
	return c.isAgent() || !s.hasNoPeer
}

// contenders run in this order. The peers that are most often the fastest come first, so that the others stop early.
var contenders = []contender{agent, floor, s5cmdTuned, rcloneTuned, mcTuned, mcTunedMD5, resticTuned, s5cmd, rclone, mc, noCatalog}

var (
	agent = contender{program: "agent", destination: "s3://" + bucket + "/" + folder, args: map[work][]string{
		copySmall:     {"sync", "--once", "--json"},
		copyLarge:     {"sync", "--once", "--json"},
		rescan:        {"sync", "--once", "--json"},
		watch:         {"sync", "--json", "-D", "rescanInterval=0"},
		listen:        {"sync", "-D", "listen=127.0.0.1:0"},
		limited:       {"sync", "--once"},
		check:         {"verify", "--json"},
		checkDeep:     {"verify", "--json", "--deep"},
		downloadSmall: {"restore", "--json"},
		downloadLarge: {"restore", "--json"},
		downloadPast:  {"restore", "--json"},
		relaySmall:    {"sync", "--once", "--json"},
		relayLarge:    {"sync", "--once", "--json"},
		mirrorRenamed: {"sync", "--once", "--json", "-D", "deletes=mirror", "-D", "maxDeletes=100%"},
		timeline:      {"history", "--json"},
		fileVersions:  {"history", "--json"},
		alone:         {"sync", "--once", "--json"},
		planning:      {"plan", "--json"},
		sharded:       {"run", "--json"},
		viewJob:       {"mount"},
		viewLarge:     {"mount"},
		viewBucket:    {"mount"},
		viewCatalog:   {"mount"},
		viewAlone:     {"mount"},

		hdfsSmallFiles: {"sync", "--once", "--json"},
		hdfsLargeFiles: {"sync", "--once", "--json"},
	}}
	baseline  = contender{program: agent.program, baseline: true, destination: agent.destination, args: agent.args}
	noCatalog = contender{program: agent.program, plain: true, destination: agent.destination, args: map[work][]string{
		copySmall: {"sync", "--once", "--json", "-D", "catalog=false"},
	}}
	// The floor is no peer, but the bare loop.
	floor = contender{program: "floor", destination: bucket + "/" + folder, args: map[work][]string{
		copySmall:     {"put"},
		copyLarge:     {"put"},
		rescan:        {"stat"},
		check:         {"check"},
		checkDeep:     {"compare"},
		downloadSmall: {"get"},
		downloadLarge: {"get"},
		downloadPast:  {"get"},
		relaySmall:    {"relay"},
		relayLarge:    {"relay"},
		mirrorRenamed: {"move"},
		viewJob:       {"mount-listed"},
		viewLarge:     {"mount-listed"},
		viewBucket:    {"mount"},

		hdfsSmallFiles: {"read"},
		hdfsLargeFiles: {"read"},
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
