package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// verify gives no contender a state, so each reads every file and compares it with the listing's MD5.
var verify = scenario{
	name:      "verify",
	title:     "Verify",
	goal:      "2x rclone check",
	input:     unchanged.input,
	work:      check,
	endpoints: "far-tls",
	stock:     &stock{fill: (*trial).preload},
	needsSink: true,
	hasFloor:  true,
	run: func(t *trial) (result, error) {
		return t.measureCheck(t.job(check), "etag")
	},
}

var (
	verifyDeepSmall = verifyDeep("verify-deep-small", small.input)
	verifyDeepLarge = verifyDeep("verify-deep-large", large.input)
)

// verifyDeep has the agent do all that it does before a wipe: it also compares attributes, reads
// its catalog, lists the source twice and writes the evidence. rclone reads each file in one stream, whatever its flags.
func verifyDeep(name string, in input) scenario {
	run := func(t *trial) (result, error) {
		cmd := t.job(checkDeep)
		if t.contender.isAgent() {
			cmd.Args = append(cmd.Args, "--report", filepath.Join(t.dir, "report"), "--manifest", filepath.Join(t.dir, "manifest"))
		}
		return t.measureCheck(cmd, "bytes")
	}
	return scenario{
		name: name, goal: "2x tuned rclone check --download", input: in, work: checkDeep, endpoints: "far-tls",
		stock: uploaded, needsSink: true, hasFloor: true, run: run,
	}
}

// measureCheck counts only if every file was found the same, and by the agent with that proof.
func (t *trial) measureCheck(cmd *exec.Cmd, proof string) (result, error) {
	r, err := t.measureCommand(cmd)
	if err != nil || r.capped {
		return r, err
	}
	all := fmt.Sprintf(" %d matching files", len(t.source.files))
	if t.contender.isAgent() {
		all = fmt.Sprintf(`"proofs":{%q:%d}`, proof, len(t.source.files))
	}
	if last := t.lastLine(""); !strings.Contains(last, all) {
		return r, fmt.Errorf("it did not match every file: %.400s", last)
	}
	return r, nil
}
