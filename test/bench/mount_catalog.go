package main

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"time"
)

var mountFindCatalog = scenario{
	name:      "mount-find-catalog",
	goal:      "the first ls within 5 s; under a tenth of a request for each folder",
	input:     millionTree,
	work:      viewCatalog,
	endpoints: "far-tls",
	needsSink: true,
	stock:     uploaded,
	run:       findByCatalog,
}

// findByCatalog times a find in a bucket's view. Its requests include those of the mount and of the first ls.
func findByCatalog(t *trial) (r result, err error) {
	dir := filepath.Join(t.dir, "view")
	before := t.endpoint.sink.Traffic().Requests
	began := time.Now()
	server, unmount, err := t.mount(dir)
	if err != nil {
		return r, err
	}
	defer unmount()
	if _, err := os.ReadDir(dir); err != nil {
		return r, t.failure(err)
	}
	firstListing := time.Since(began)

	// Only the catalog has the files' modes and times.
	const describe = `describe() { cd "$1"; find . -type f -printf '%p %m %T@\n' | sort | cksum; }; `
	workload := viewWorkload{timed: describe + `describe "$1"`, check: describe + `test "$(cat "$3")" = "$(describe "$2")"`}
	r, err = workload.measure(t, server, dir)
	r.requests = t.endpoint.sink.Traffic().Requests - before
	r.note = fmt.Sprintf("first ls %s after the start; %d folders", seconds(firstListing), t.source.folders())
	return r, err
}

// folders counts the top too.
func (t *tree) folders() int {
	seen := map[string]bool{".": true}
	for _, f := range t.files {
		for dir := path.Dir(f.name); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
		}
	}
	return len(seen)
}
