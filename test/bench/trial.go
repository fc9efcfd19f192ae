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

	"sync-agent/test/rig/child"
	"sync-agent/test/rig/s3server"
)

// agentLimit only ends a hang: the agent's runs are never cut short for being slow.
const agentLimit = 30 * time.Minute

// trial is one contender's attempt at a scenario.
type trial struct {
	contender   contender
	endpoint    *endpoint
	ownEndpoint *endpoint     // nil if the endpoint is a stock's
	moment      time.Time     // at which a stock with versions had the source
	cutoff      time.Duration // after which a peer cannot be the fastest; zero if there is none
	bench       *bench
	kind        endpointKind
	work        work
	source      *tree
	dir         string
	output      *os.File // of all its commands; draining a pipe would take CPU from the contender
}

// runTrial stops a timed command after cutoff, if that is not zero.
func (b *bench) runTrial(s scenario, kind endpointKind, c contender, source *tree, cutoff time.Duration) (result, error) {
	t, err := b.newTrial(kind, c, source)
	if err != nil {
		return result{}, err
	}
	defer t.end()
	t.work = s.work
	t.cutoff = cutoff
	if s.stock != nil {
		err = t.useStock(s.stock)
	} else {
		err = t.startEndpoint()
	}
	if err != nil {
		return result{}, err
	}
	// No contender pays for cleaning up after the one before, or for what has left the page cache since.
	if err := source.warm(); err != nil {
		return result{}, err
	}
	runtime.GC()
	syscall.Sync()
	return s.run(t)
}

func (b *bench) newTrial(kind endpointKind, c contender, source *tree) (*trial, error) {
	dir, err := os.MkdirTemp(b.trials, "trial")
	if err != nil {
		return nil, err
	}
	output, err := os.OpenFile(filepath.Join(dir, "output"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	return &trial{contender: c, kind: kind, bench: b, source: source, dir: dir, output: output}, nil
}

// startEndpoint gives the trial an empty bucket of its own.
func (t *trial) startEndpoint() (err error) {
	t.ownEndpoint, err = t.kind.start(t.dir, t.bench.cert)
	t.endpoint = t.ownEndpoint
	return err
}

func (t *trial) end() {
	if t.ownEndpoint != nil {
		t.ownEndpoint.stop()
	}
	t.output.Close()
	t.bench.discard(t.dir, len(t.source.files))
}

func (t *trial) stateDir() string { return filepath.Join(t.dir, "state") }

func (t *trial) limit() time.Duration {
	if t.contender.isAgent() {
		return agentLimit
	}
	return t.bench.options.limit
}

// timedLimit is the limit of a command whose time is the result.
func (t *trial) timedLimit() time.Duration {
	if t.cutoff > 0 {
		return min(t.cutoff, t.limit())
	}
	return t.limit()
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
		"RESTIC_REPOSITORY=s3:"+t.endpoint.url+"/"+bucket+"/"+resticFolder, "RESTIC_PASSWORD=bench",
		fmt.Sprint("FLOOR_MD5=", t.kind.generic),
	)
	cmd.Env = append(cmd.Env, c.env...)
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
	u, err := measure(cmd, t.timedLimit())
	after := t.endpoint.traffic()
	r := result{
		time: u.Wall, cpu: u.CPU, peak: u.Peak, capped: u.Capped,
		requests: after.Requests - before.Requests, uncounted: t.endpoint.sink == nil, sent: after.Bytes - before.Bytes,
	}
	if t.kind.generic && after.WithoutMD5 > before.WithoutMD5 {
		r.unlike = "sends no MD5"
	}
	return r, t.failure(err)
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
