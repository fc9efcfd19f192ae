package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"sync-agent/test/bench/sink"
	"sync-agent/test/rig/child"
	"sync-agent/test/rig/s3server"
)

// agentLimit only ends a hang: the agent's runs are never cut short for being slow.
const agentLimit = 30 * time.Minute

// trial is one contender's attempt at a scenario, on a server of its own.
type trial struct {
	contender
	*endpoint
	bench  *bench
	kind   endpointKind
	work   work
	source *tree
	dir    string
	output *os.File // of all its commands; a file, as a pipe would make work for us
}

func (b *bench) runTrial(s scenario, kind endpointKind, c contender, source *tree) (result, error) {
	dir, err := os.MkdirTemp(b.trials, "trial")
	if err != nil {
		return result{}, err
	}
	defer removeAll(dir)
	output, err := os.OpenFile(filepath.Join(dir, "output"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return result{}, err
	}
	defer output.Close()
	e, err := kind.start(dir, b.cert)
	if err != nil {
		return result{}, err
	}
	defer e.stop()
	// No contender pays for cleaning up after the one before, or for what has left the page cache since.
	if err := source.read(); err != nil {
		return result{}, err
	}
	runtime.GC()
	syscall.Sync()
	return s.run(&trial{contender: c, endpoint: e, kind: kind, bench: b, work: s.work, source: source, dir: dir, output: output})
}

func (t *trial) stateDir() string { return filepath.Join(t.dir, "state") }

func (t *trial) limit() time.Duration {
	if t.isAgent() {
		return agentLimit
	}
	return t.bench.limit
}

// job returns the contender's command for a kind of work on the source.
func (t *trial) job(w work) *exec.Cmd {
	args := slices.Clone(t.args[w])
	if t.isAgent() {
		args = append(args, "--provider", t.provider, "--endpoint", t.url, "--state", t.stateDir())
	}
	return t.command(t.contender, append(args, t.source.dir+"/", t.destination)...)
}

// command gives a program the trial's endpoint, and none of the user's settings.
func (t *trial) command(c contender, args ...string) *exec.Cmd {
	program := c.program
	if c.isAgent() {
		program = t.bench.agent
	}
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = t.output, t.output
	cmd.Env = append(s3server.ClientEnv(),
		"HOME="+t.dir, "PATH="+os.Getenv("PATH"), "SSL_CERT_FILE="+t.bench.cert.File,
		"RCLONE_CONFIG_REMOTE_TYPE=s3", "RCLONE_CONFIG_REMOTE_PROVIDER=Minio", "RCLONE_CONFIG_REMOTE_ENV_AUTH=true",
		"RCLONE_CONFIG_REMOTE_ENDPOINT="+t.url,
		// Versity Gateway ignores encoding-type=url, and rclone would still decode: "+" would become a space.
		fmt.Sprint("RCLONE_CONFIG_REMOTE_LIST_URL_ENCODE=", t.server != s3server.Versity),
		"S3_ENDPOINT_URL="+t.url,
		"MC_HOST_remote="+strings.Replace(t.url, "://", "://"+s3server.AccessKey+":"+s3server.SecretKey+"@", 1),
		"MC_UPDATE=off", "MINIO_UPDATE=off",
	)
	return cmd
}

func (t *trial) start(w work) (*child.Process, error) { return child.Start(t.job(w)) }

func (t *trial) runUntimed(cmd *exec.Cmd) error {
	u, err := measure(cmd, agentLimit)
	if err == nil && u.Capped {
		err = errors.New("it hung")
	}
	return t.failure(err)
}

// measure times one run of the contender.
func (t *trial) measure(w work) (result, error) { return t.measureCommand(t.job(w)) }

func (t *trial) measureCommand(cmd *exec.Cmd) (result, error) {
	before := t.traffic()
	u, err := measure(cmd, t.limit())
	after := t.traffic()
	return result{
		time: u.Wall, cpu: u.CPU, peak: u.Peak, capped: u.Capped,
		requests: after.Requests - before.Requests, uncounted: t.sink == nil, sent: after.Bytes - before.Bytes,
	}, t.failure(err)
}

// measureRescan times a run that should find nothing to send.
func (t *trial) measureRescan() (result, error) {
	r, err := t.measure(rescan)
	if err != nil || r.capped {
		return r, err
	}
	var summary summary
	if t.isAgent() { // A real server does not tell what it was sent.
		if summary, err = t.summary(); err != nil {
			return r, err
		}
	}
	if sent := max(r.sent, summary.Bytes); sent > 0 || summary.OK > 0 {
		return r, fmt.Errorf("sent unchanged files again: %d bytes", sent)
	}
	return r, nil
}

// summary is what the agent says of its last run.
type summary struct{ OK, Bytes int64 }

func (t *trial) summary() (s summary, err error) {
	if err := json.Unmarshal([]byte(t.lastLine(`"type":"summary"`)), &s); err != nil {
		return s, fmt.Errorf("read the summary: %w", err)
	}
	return s, nil
}

// prime brings the sink up to date, untimed. Only the agent has a state to fill, so peers are spared the upload.
func (t *trial) prime() error {
	t.sink.ServeBodies(prefix, t.source.dir)
	if t.isAgent() {
		return errors.Join(t.runUntimed(t.job(copySmall)), t.checkArrived())
	}
	return t.preload(t.sink)
}

func (t *trial) preload(into *sink.Sink) error {
	return inParallel(len(t.source.files), func(i int) error {
		name := t.source.files[i].name
		return into.Preload(prefix+name, filepath.Join(t.source.dir, name))
	})
}

// failure adds the contender's last words to an error.
func (t *trial) failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %.400s", err, t.lastLine(""))
}

// lastLine returns the last line of output that contains text.
func (t *trial) lastLine(text string) string {
	output, err := os.ReadFile(t.output.Name())
	if err != nil {
		return err.Error()
	}
	for _, line := range slices.Backward(strings.Split(strings.TrimSpace(string(output)), "\n")) {
		if strings.Contains(line, text) {
			return line
		}
	}
	return ""
}
