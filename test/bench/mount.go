package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/moby/sys/mountinfo"

	"sync-agent/test/rig/child"
)

// viewWorkload is what is done in a fresh mount. Its scripts get the view as $1 and the source as $2.
type viewWorkload struct {
	timed string
	// check runs afterwards, with what timed printed in the file $3.
	check string
}

var (
	listing = viewWorkload{timed: `ls -lR "$1"`, check: `test "$(grep -c '^-' "$3")" = "$(find "$2" -type f | wc -l)"`}
	finding = viewWorkload{timed: `find "$1" -type f | wc -l`, check: `test "$(cat "$3")" = "$(find "$2" -type f | wc -l)"`}
	// The check reads what the kernel has kept, or else reads again.
	reading  = viewWorkload{timed: `cat "$1"/* >/dev/null`, check: `diff -r "$1" "$2"`}
	agreeing = viewWorkload{
		timed: `diff -r --no-dereference "$2" "$1"; rsync -ancOi --delete "$2/" "$1/"; tar -C "$1" -c . | tar -C "$2" -d`,
		check: `cat "$3"; test ! -s "$3"
			all() { cd "$1"; find . \( -type d -printf '%p %m %U %G\n' \) -o -printf '%p %y %m %U %G %s %T@ %l\n' | sort | cksum; }
			test "$(all "$1")" = "$(all "$2")"`,
	}
)

var (
	mountList       = listing.scenario("mount-list", "10x, with no requests", small.input, viewJob)
	mountListBucket = listing.scenario("mount-list-bucket", "2x", small.input, viewBucket)
	mountLarge      = reading.scenario("mount-large", "2.5x", input{files: 1, size: 1 << 30}, viewLarge).titled("Read a large file in the mount")
	mountSmall      = reading.scenario("mount-small", "5x", input{files: 200, size: 4 << 10, unscaled: true}, viewJob)
	mountGoroot     = agreeing.scenario("mount-goroot",
		"diff, rsync, tar and find agree with the source", input{goroot: true}, viewAlone)
	mountFind       = finding.scenario("mount-find", "peak memory under 300 MB", millionTree, viewAlone)
	mountFindBucket = finding.scenario("mount-find-bucket", "peak memory under 300 MB", input{files: million}, viewBucket).withoutPeers()
)

func (v viewWorkload) scenario(name, goal string, in input, w work) scenario {
	return scenario{
		name: name, goal: goal, input: in, work: w, endpoints: "far-tls",
		stock: uploaded, needsSink: true, hasFloor: true, run: v.run,
	}
}

// run gives the script's time, with the CPU, memory and requests of the program that serves the mount.
func (v viewWorkload) run(t *trial) (r result, err error) {
	dir := filepath.Join(t.dir, "view")
	server, unmount, err := t.mount(dir)
	if err != nil {
		return r, err
	}
	defer unmount()
	return v.measure(t, server, dir)
}

// measure runs the scripts in a view that is mounted.
func (v viewWorkload) measure(t *trial, server *watcher, dir string) (r result, err error) {
	printed := filepath.Join(t.dir, "printed")
	script := func(text string) *exec.Cmd {
		return t.command(contender{program: "sh"}, "-ec", text, "sh", dir, t.source.dir, printed)
	}
	if server.atRest, _, err = server.usage(); err != nil {
		return r, err
	}
	took, err := measure(script(`exec >"$3"; `+v.timed), t.timedLimit())
	if err != nil {
		return r, t.failure(err)
	}
	r, _, err = server.usage()
	r.time = took.Wall
	r.capped = took.Capped
	if err != nil || r.capped {
		return r, err
	}
	if err := t.runUntimed(script(v.check)); err != nil {
		return r, fmt.Errorf("the view is not the source: %w", err)
	}
	return r, nil
}

// mount starts the contender's view on dir, and waits for it without looking inside.
func (t *trial) mount(dir string) (server *watcher, unmount func(), err error) {
	cmd := t.job(t.work)
	if t.work == viewBucket || t.work == viewCatalog || !t.contender.isAgent() {
		cmd.Args = slices.DeleteFunc(cmd.Args, func(arg string) bool { return strings.HasPrefix(arg, t.source.dir) })
	}
	cmd.Args = append(cmd.Args, dir)
	if err := os.Mkdir(dir, 0o755); err != nil {
		return nil, nil, err
	}
	process, err := child.Start(cmd)
	if err != nil {
		return nil, nil, err
	}
	unmount = func() {
		_ = exec.Command("fusermount3", "-u", "-z", dir).Run() // It may never have been mounted.
		process.Kill()
	}
	deadline := time.Now().Add(giveUpTime)
	for !process.Exited() && time.Now().Before(deadline) {
		if mounts, _ := mountinfo.GetMounts(mountinfo.SingleEntryFilter(dir)); len(mounts) > 0 {
			return &watcher{trial: t, sink: t.endpoint.sink, process: process}, unmount, nil
		}
		time.Sleep(pollInterval)
	}
	unmount()
	return nil, nil, t.failure(errors.New("did not mount"))
}
