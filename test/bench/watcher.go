package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"sync-agent/test/bench/sink"
	"sync-agent/test/rig/child"
)

const (
	pollInterval = 10 * time.Millisecond
	// quietTime without requests or work means that a peer has caught up.
	quietTime = time.Second
	// giveUpTime without a request means that the missing files will never come.
	giveUpTime = 20 * time.Second
)

var errStoppedWatching = errors.New("stopped watching")

// watcher is a contender running in the background.
type watcher struct {
	trial   *trial
	sink    *sink.Sink
	process *child.Process
	atRest  result // its usage when it had caught up
}

// watching runs observe beside a watching contender. It adds the contender's CPU and requests since it
// caught up, or else since it started, and its peak memory.
func (t *trial) watching(observe func(*watcher) (result, error)) (result, error) {
	process, err := t.start(t.work)
	if err != nil {
		return result{}, err
	}
	defer process.Kill()
	w := &watcher{trial: t, sink: t.endpoint.sink, process: process}
	observed, err := observe(w)
	if err != nil {
		return result{}, err
	}
	r, _, err := w.usage()
	r.time = observed.time
	r.note = observed.note
	process.Kill()
	return r, errors.Join(err, t.checkArrived())
}

// watchingAtRest is watching, for a source that is in the bucket already and once the contender is idle.
func (t *trial) watchingAtRest(observe func(*watcher) (result, error)) (result, error) {
	if err := t.prime(); err != nil {
		return result{}, err
	}
	return t.watching(func(w *watcher) (result, error) {
		if err := w.awaitRest(); err != nil {
			return result{}, err
		}
		return observe(w)
	})
}

// awaitRest returns when the contender has caught up with the source.
func (w *watcher) awaitRest() error {
	if err := w.awaitObjects(len(w.trial.source.files)); err != nil {
		return err
	}
	deadline := time.Now().Add(w.trial.limit())
	asked := !w.trial.contender.isAgent() // only the agent can be asked to catch up
	for {
		before, _, err := w.usage()
		if err != nil {
			return err
		}
		time.Sleep(quietTime)
		after, _, err := w.usage()
		if err != nil {
			return err
		}
		switch {
		case !asked: // its control socket is open by now
			asked = true
			if err := w.awaitCaughtUp(); err != nil {
				return err
			}
		case after.requests == before.requests && after.cpu-before.cpu < quietTime/10:
			w.atRest = after
			return nil
		case time.Now().After(deadline):
			return fmt.Errorf("still busy at the cap of %v", w.trial.limit())
		}
	}
}

// awaitCaughtUp is for the agent alone.
func (w *watcher) awaitCaughtUp() error {
	return w.trial.runUntimed(w.trial.command(w.trial.contender, "status", "--wait", "--state", w.trial.stateDir()))
}

// awaitObjects returns when the sink has n files.
func (w *watcher) awaitObjects(n int) error {
	began := time.Now()
	active := time.Now()
	requests := int64(0)
	for w.sink.Files() < n {
		if now := w.sink.Traffic().Requests; now != requests {
			active = time.Now()
			requests = now
		}
		switch {
		case w.process.Exited():
			return w.trial.failure(errStoppedWatching)
		case time.Since(active) > giveUpTime:
			return fmt.Errorf("%d of %d files arrived", w.sink.Files(), n)
		case time.Since(began) > w.trial.limit():
			return fmt.Errorf("%d of %d files had arrived at the cap of %v", w.sink.Files(), n, w.trial.limit())
		}
		time.Sleep(pollInterval)
	}
	return nil
}

// usage reads the contender's accounts from /proc.
func (w *watcher) usage() (r result, resident uint64, err error) {
	const tick = 10 * time.Millisecond // USER_HZ
	stat, statErr := os.ReadFile(fmt.Sprintf("/proc/%d/stat", w.process.PID()))
	status, statusErr := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.process.PID()))
	if statErr != nil || statusErr != nil {
		return r, 0, w.trial.failure(errStoppedWatching)
	}
	_, afterName, _ := strings.Cut(string(stat), ") ")
	var user, system time.Duration
	cpuTicks := strings.Fields(afterName)[11:13] // utime and stime, in proc_pid_stat(5)
	_, cpuErr := fmt.Sscan(strings.Join(cpuTicks, " "), &user, &system)
	_, memory, _ := strings.Cut(string(status), "VmHWM:")
	_, memoryErr := fmt.Sscanf(memory, "%d kB\nVmRSS: %d", &r.peak, &resident)

	r.cpu = (user+system)*tick - w.atRest.cpu
	r.peak <<= 10
	r.requests = w.sink.Traffic().Requests - w.atRest.requests
	return r, resident << 10, errors.Join(cpuErr, memoryErr)
}
