// Package control lets commands talk to a running job, by HTTP on a Unix socket
// in the job's state folder. That folder is its owner's alone, and so the socket is too.
package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer"
	"sync-agent/syncer/health"
)

type Command string

const (
	Look              Command = "look"
	Pause             Command = "pause"
	Resume            Command = "resume"
	Retry             Command = "retry"
	Rescan            Command = "rescan"
	AcceptSource      Command = "accept-source"
	ConfirmDeletes    Command = "confirm-deletes"
	ConfirmOverwrites Command = "confirm-overwrites"
	Wait              Command = "wait"
)

// Live is what the state cannot tell about a job.
type Live struct {
	PID    int
	Paused bool
	Run    *syncer.Live // nil between runs
	Health health.Report
	Page   string // the status page's address with its token, if the agent listens

	WindowOpens time.Time // zero unless the job is outside its window
	NextRun     time.Time // of the schedule or a retry; zero during a run
	Exhausted   bool      // the schedule has started all its executions
}

// Job is the running job behind a socket.
type Job interface {
	Live() Live
	// Steer returns the number of paths concerned, where a command has one.
	Steer(context.Context, Command) (int64, error)
}

// Reply is the job after a command.
type Reply struct {
	Live
	Count       int64
	Cause, Cure string
}

const socketName = "control.sock"

var ErrNotRunning = errors.New("no agent is running this job")

// Send gives a command to the job whose state is in dir.
func Send(ctx context.Context, dir string, command Command) (*Reply, error) {
	if command != Wait {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
	}
	reply, err := post(ctx, dir, command)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errRefused) || errors.Is(err, ErrNotRunning) {
		return nil, entry.WithCure(ErrNotRunning, "start it with agent sync; if that is running, its log says why the job is not")
	}
	if err != nil {
		return nil, entry.WithCure(fmt.Errorf("the agent did not answer: %w", err),
			"see its log, and ask again")
	}
	if reply.Cause != "" {
		return nil, entry.Refusal(reply.Cause, reply.Cure)
	}
	return reply, nil
}

func post(ctx context.Context, dir string, command Command) (*Reply, error) {
	dial := func(ctx context.Context, _, _ string) (conn net.Conn, err error) {
		err = withSocketPath(dir, func(path string) (err error) {
			conn, err = (&net.Dialer{}).DialContext(ctx, "unix", path)
			return err
		})
		return conn, err
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: dial}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://agent/"+string(command), nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusGone {
		return nil, ErrNotRunning
	}
	var reply Reply
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return nil, err
	}
	return &reply, nil
}
