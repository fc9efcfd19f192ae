package main

import (
	"fmt"
	"strings"
)

// verify gives no contender a state, so each reads every file and compares it with the listing's MD5.
var verify = scenario{
	name:      "verify",
	goal:      "2x rclone check",
	input:     unchanged.input,
	work:      check,
	endpoints: "far",
	needsSink: true,
	run: func(t *trial) (result, error) {
		if err := t.preload(t.endpoint.sink); err != nil {
			return result{}, err
		}
		r, err := t.measure(check)
		if err != nil || r.capped {
			return r, err
		}
		all := fmt.Sprintf(" %d matching files", len(t.source.files))
		if t.contender.isAgent() {
			all = fmt.Sprintf(`"etag":%d}`, len(t.source.files))
		}
		if last := t.lastLine(""); !strings.Contains(last, all) {
			return r, fmt.Errorf("it did not match every file: %.400s", last)
		}
		return r, nil
	},
}
