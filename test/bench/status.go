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
		// Changing their times makes the agent send a quarter of the files again.
		earlier := time.Now().Add(-time.Hour)
		err := inParallel(len(t.source.files)/4, func(i int) error {
			return os.Chtimes(filepath.Join(t.source.dir, t.source.files[i].name), earlier, earlier)
		})
		if err != nil {
			return result{}, err
		}
		start := time.Now()
		primed := t.endpoint.traffic().Requests
		return t.watching(func(w *watcher) (result, error) {
			w.atRest.requests = primed
			return w.askWhileBusy(start)
		})
	},
}

func (w *watcher) askWhileBusy(start time.Time) (result, error) {
	page, err := w.awaitPage()
	if err != nil {
		return result{}, err
	}
	var commands, pages []time.Duration
	for {
		output, took, err := w.askStatus("--json")
		if err != nil {
			return result{}, w.trial.failure(err)
		}
		answered := time.Now()
		var job struct {
			State    string
			LastScan time.Time `json:"last_scan"`
			Run      struct{ InProgress int }
		}
		if err := fetch(page); err != nil {
			return result{}, w.trial.failure(err)
		}
		if err := json.Unmarshal(output, &job); err != nil {
			return result{}, w.trial.failure(err)
		}
		if job.Run.InProgress > 0 {
			commands = append(commands, took)
			pages = append(pages, time.Since(answered))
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
	return result{
		time: max(percentile(commands, 95), percentile(pages, 95)),
		note: fmt.Sprintf("median and worst of %d: command %s, %s; page %s, %s",
			n, seconds(commands[n/2]), seconds(commands[n-1]), seconds(pages[n/2]), seconds(pages[n-1])),
	}, nil
}

// awaitPage returns the address of the page's data, once the agent listens.
func (w *watcher) awaitPage() (string, error) {
	for !w.process.Exited() {
		time.Sleep(pollInterval)
		if address, _, err := w.askStatus("--web"); err == nil {
			return strings.Replace(strings.TrimSpace(string(address)), "/?", "/status.json?", 1), nil
		}
	}
	return "", w.trial.failure(errStoppedWatching)
}

// askStatus is timed by a process of its own, since this one is busy being the sink.
func (w *watcher) askStatus(flag string) ([]byte, time.Duration, error) {
	var output bytes.Buffer
	cmd := w.trial.command(w.trial.contender, "status", flag, "--state", w.trial.stateDir())
	cmd.Stderr = &output // measure sends all output there
	u, err := measure(cmd, w.trial.limit())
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
