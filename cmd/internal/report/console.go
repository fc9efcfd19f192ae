// Package report is all that the agent prints: text for people, JSON for scripts,
// and exit codes. Results go to stdout; progress and logs to stderr. Names pass
// through entry.Printable or a JSON encoder, so none can forge a line.
package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"

	"github.com/dustin/go-humanize"

	"sync-agent/state/entry"
)

// Console is the process's output. It is safe for concurrent use.
type Console struct {
	JSON    bool
	Verbose bool
	// StatusLines makes every file's status a line of the results.
	StatusLines bool

	program string // in front of each error

	mu       sync.Mutex
	stdout   flusher
	stderr   io.Writer
	spooling spooling
}

type flusher interface {
	io.Writer
	Flush() error
}

func NewConsole(program string) *Console {
	return &Console{program: program, stdout: bufio.NewWriter(os.Stdout), stderr: os.Stderr}
}

// Printf writes a line of results, which may wait in a buffer until Flush.
func (c *Console) Printf(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fmt.Fprintf(c.stdout, format+"\n", args...)
}

// Emit writes one line of JSON, which may wait in a buffer until Flush.
func Emit[T any](c *Console, object T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	encoder := json.NewEncoder(c.stdout)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(object) // Flush reports a failed write
}

func (c *Console) Flush() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stdout.Flush()
}

// Logf writes a line to stderr.
func (c *Console) Logf(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fmt.Fprintf(c.stderr, format+"\n", args...)
}

// Ask writes a question to stderr, and leaves the line open for a yes or a no.
func (c *Console) Ask(question string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fmt.Fprintf(c.stderr, "%s [y/N] ", question)
}

type errorLine struct {
	Type  string `json:"type"`
	Job   string `json:"job,omitempty"`
	Cause string `json:"cause"`
	Cure  string `json:"cure,omitempty"`
}

// Error prints why a command, or one job of it, could not run or go on.
func (c *Console) Error(job string, err error) {
	if c.JSON {
		Emit(c, errorLine{Type: "error", Job: job, Cause: err.Error(), Cure: entry.CureOf(err)})
	}
	if job != "" {
		job = entry.Printable(job) + ": "
	}
	c.Logf("%s: %s%s", c.program, job, entry.Explain(err))
}

// Logger is for a long-running process.
func (c *Console) Logger(asJSON bool) *slog.Logger { return c.loggerTo(os.Stderr, asJSON) }

func (c *Console) loggerTo(out io.Writer, asJSON bool) *slog.Logger {
	options := &slog.HandlerOptions{}
	if c.Verbose {
		options.Level = slog.LevelDebug
	}
	if asJSON || c.JSON {
		return slog.New(slog.NewJSONHandler(out, options))
	}
	return slog.New(slog.NewTextHandler(out, options))
}

// Bytes is a size as people read it.
func Bytes(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

// Files is a number of files as people read it.
func Files(n int64) string {
	if n == 1 {
		return "1 file"
	}
	return humanize.Comma(n) + " files"
}
