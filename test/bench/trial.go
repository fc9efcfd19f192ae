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
	contender contender
	endpoint  *endpoint
	bench     *bench
	kind      endpointKind
	work      work
	source    *tree
	dir       string
	output    *os.File // of all its commands; draining a pipe would take CPU from the contender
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
	if t.contender.isAgent() {
		return agentLimit
	}
	return t.bench.options.limit
}

// job returns the contender's command for a kind of work on the source.
func (t *trial) job(w work) *exec.Cmd {
	return t.command(t.contender, append(t.flags(w), t.source.dir+"/", t.contender.destination)...)
}

// flags are what goes before the source and the destination. Peers learn of the endpoint from the environment.
func (t *trial) flags(w work) []string {
	args := slices.Clone(t.contender.args[w])
	if t.contender.isAgent() {
		args = append(args, "--provider", t.endpoint.provider, "--endpoint", t.endpoint.url, "--state", t.stateDir())
	}
	return args
}

// mcHost is an endpoint with its keys, as mc takes it.
func mcHost(url string) string {
	return strings.Replace(url, "://", "://"+s3server.AccessKey+":"+s3server.SecretKey+"@", 1)
}

// command gives a program the trial's endpoint, and none of the user's settings.
func (t *trial) command(c contender, args ...string) *exec.Cmd {
	program := c.program
	switch {
	case c.baseline:
		program = t.bench.options.baseline
	case c.isAgent():
		program = t.bench.options.agent
	}
	cmd := exec.Command(program, args...)
	cmd.Stdout = t.output
	cmd.Stderr = t.output
	cmd.Env = append(s3server.ClientEnv(),
		"HOME="+t.dir, "PATH="+os.Getenv("PATH"), "SSL_CERT_FILE="+t.bench.cert.File,
		"RCLONE_CONFIG_REMOTE_TYPE=s3", "RCLONE_CONFIG_REMOTE_PROVIDER=Minio", "RCLONE_CONFIG_REMOTE_ENV_AUTH=true",
		"RCLONE_CONFIG_REMOTE_ENDPOINT="+t.endpoint.url,
		// Versity Gateway ignores encoding-type=url, and rclone would still decode: "+" would become a space.
		fmt.Sprint("RCLONE_CONFIG_REMOTE_LIST_URL_ENCODE=", t.endpoint.server != s3server.Versity),
		"S3_ENDPOINT_URL="+t.endpoint.url,
		"MC_HOST_remote="+mcHost(t.endpoint.url),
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
	before := t.endpoint.traffic()
	u, err := measure(cmd, t.limit())
	after := t.endpoint.traffic()
	return result{
		time: u.Wall, cpu: u.CPU, peak: u.Peak, capped: u.Capped,
		requests: after.Requests - before.Requests, uncounted: t.endpoint.sink == nil, sent: after.Bytes - before.Bytes,
	}, t.failure(err)
}

// measureRescan times a run that should find nothing to send.
func (t *trial) measureRescan() (result, error) {
	r, err := t.measure(rescan)
	if err != nil || r.capped {
		return r, err
	}
	var summary summary
	if t.contender.isAgent() { // A real server does not tell what it was sent.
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
	t.endpoint.sink.ServeBodies(prefix, t.source.dir)
	if !t.contender.isAgent() {
		return t.preload(t.endpoint.sink)
	}
	if err := t.runUntimed(t.job(copySmall)); err != nil {
		return err
	}
	return t.checkArrived()
}

func (t *trial) preload(into *sink.Sink) error {
	return inParallel(len(t.source.files), func(i int) error {
		name := t.source.files[i].name
		return into.Preload(prefix+name, filepath.Join(t.source.dir, name))
	})
}

// failure adds the contender's last line of output to an error.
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
