package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// status is how long agent status and the page's data take, on a large state and beside a sync at full speed.
var status = scenario{
	name:      "status",
	goal:      "under 100 ms",
	input:     millionTree,
	work:      listen,
	endpoints: "near",
	needsSink: true,
	measures:  "p95 of the slower",
	run: func(t *trial) (result, error) {
		if err := t.prime(); err != nil {
			return result{}, err
		}
		// A new time has a quarter of the files sent again.
		earlier := time.Now().Add(-time.Hour)
		err := inParallel(len(t.source.files)/4, func(i int) error {
			return os.Chtimes(filepath.Join(t.source.dir, t.source.files[i].name), earlier, earlier)
		})
		if err != nil {
			return result{}, err
		}
		start, primed := time.Now(), t.traffic().Requests
		return t.watching(func(w *watcher) (result, error) {
			w.atRest.requests = primed
			return w.askWhileBusy(start)
		})
	},
}

func (w *watcher) askWhileBusy(start time.Time) (result, error) {
	var page string
	for page == "" {
		if w.process.Exited() {
			return result{}, w.failure(errors.New("stopped watching"))
		}
		time.Sleep(pollInterval)
		address, _, _ := w.askStatus("--web") // it fails until the agent has started
		page = strings.Replace(strings.TrimSpace(string(address)), "/?", "/status.json?", 1)
	}
	var commands, pages []time.Duration
	for {
		output, took, err := w.askStatus("--json")
		answered := time.Now()
		var job struct {
			State    string
			LastScan time.Time `json:"last_scan"`
			Run      struct{ InProgress int }
		}
		if err := errors.Join(err, fetch(page), json.Unmarshal(output, &job)); err != nil {
			return result{}, w.failure(err)
		}
		if job.Run.InProgress > 0 {
			commands, pages = append(commands, took), append(pages, time.Since(answered))
		} else if job.State == "idle" && job.LastScan.After(start) {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	if len(commands) == 0 {
		return result{}, errors.New("the sync ended before it could be asked; raise -scale")
	}
	slices.Sort(commands)
	slices.Sort(pages)
	n := len(commands)
	p95 := (95*n+99)/100 - 1
	return result{
		time: max(commands[p95], pages[p95]),
		note: fmt.Sprintf("median and worst of %d: command %s, %s; page %s, %s",
			n, seconds(commands[n/2]), seconds(commands[n-1]), seconds(pages[n/2]), seconds(pages[n-1])),
	}, nil
}

// askStatus is timed by a process of its own, since this one is busy being the sink.
func (w *watcher) askStatus(flag string) ([]byte, time.Duration, error) {
	var output bytes.Buffer
	cmd := w.command(w.contender, "status", flag, "--state", w.stateDir())
	cmd.Stderr = &output // measure sends all output there
	u, err := measure(cmd, w.limit())
	if err != nil {
		return nil, 0, fmt.Errorf("%w: %s", err, &output)
	}
	return output.Bytes(), u.Wall, nil
}

func fetch(address string) error {
	response, err := http.Get(address)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the page answered %s", response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}
