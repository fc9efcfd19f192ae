package report

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"time"
)

// How long a process that is to end waits for the readers of its output.
const (
	resultsPatience = 2 * time.Second
	logPatience     = time.Second
)

// spooling is the output of a command whose work must not wait for a reader. Either spool may be nil, and both may be one.
type spooling struct {
	results, log *spool
	// logger is set for a daemon, which may drop lines.
	logger *slog.Logger
}

// SpoolRun has the output of a one-off run wait for slow pipes, in place of the run. No line is dropped.
func (c *Console) SpoolRun() {
	var s spooling
	if isPipe(os.Stderr) {
		s.log = newSpool(os.Stderr, nil)
	}
	if sharesOutput() {
		s.results = s.log
	} else if isPipe(os.Stdout) {
		s.results = newSpool(os.Stdout, nil)
	}
	c.use(s)
}

// SpoolDaemon is SpoolRun for output that has no end, and so must be dropped at some point. It returns the log.
func (c *Console) SpoolDaemon(asJSON bool) *slog.Logger {
	var s spooling
	s.log = newSpool(os.Stderr, &loss{
		begins: func(string) {}, // there is nowhere to say so
		gap: func(lines int64) []byte {
			var line bytes.Buffer
			c.loggerTo(&line, asJSON).Warn(describeDropped(lines, "the log"))
			return line.Bytes()
		},
	})
	s.logger = c.loggerTo(s.log, asJSON)
	s.results = s.log
	if !sharesOutput() {
		s.results = newSpool(os.Stdout, &loss{
			begins: func(cause string) { s.logger.Warn("results are being dropped from stdout: " + cause) },
			gap: func(lines int64) []byte {
				s.logger.Warn(describeDropped(lines, "results"))
				return c.droppedLine(lines)
			},
		})
	}
	c.use(s)
	return s.logger
}

// PipedLog is a daemon's way to stderr if that has a reader which may stall, and otherwise nil. It takes whole lines.
func (c *Console) PipedLog() io.Writer {
	if c.spooling.log == nil || !isPipe(os.Stderr) {
		return nil
	}
	return c.spooling.log
}

func describeDropped(lines int64, of string) string {
	return fmt.Sprintf("%d lines of %s were dropped, as they were not read in time", lines, of)
}

type droppedLine struct {
	Type  string `json:"type"`
	Lines int64  `json:"lines"`
}

func (c *Console) droppedLine(lines int64) []byte {
	if !c.JSON {
		return fmt.Appendf(nil, "[dropped] %d lines\n", lines)
	}
	line, _ := json.Marshal(droppedLine{Type: "dropped", Lines: lines}) // plain values always marshal
	return append(line, '\n')
}

func isPipe(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0
}

// sharesOutput is true after 2>&1, where the lines must keep their order.
func sharesOutput() bool {
	stdout, stdoutErr := os.Stdout.Stat()
	stderr, stderrErr := os.Stderr.Stat()
	return stdoutErr == nil && stderrErr == nil && os.SameFile(stdout, stderr)
}

// use keeps the spools that the console has already.
func (c *Console) use(s spooling) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.spooling != (spooling{}) {
		return
	}
	c.spooling = s
	if s.results != nil {
		_ = c.stdout.Flush() // the next write fails too, and Finish reports that
		c.stdout = s.results
	}
	if s.log != nil {
		c.stderr = s.log
	}
}

// Finish delivers the rest of the output, and returns the command's code, or a worse one if
// results are lost. A daemon waits only briefly for its readers; other commands do so once ctx has ended.
func (c *Console) Finish(ctx context.Context, code Exit) Exit {
	s := c.spooling
	isDaemon := s.logger != nil
	if isDaemon {
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		cancel()
	}
	defer drain(ctx, s.log, logPatience)
	left := drain(ctx, s.results, resultsPatience)
	err := c.Flush()
	switch {
	case isDaemon && left > 0:
		s.logger.Warn(describeDropped(left, "results"))
	case isDaemon: // it has logged any error
	case left > 0:
		c.Logf("%s: %s", c.program, describeDropped(left, "results"))
		return Interrupted
	case err != nil:
		c.Logf("%s: write the output: %v", c.program, err)
		return Worst(code, CouldNotRun)
	}
	return code
}

// drain gives the reader some more time after ctx has ended.
func drain(ctx context.Context, s *spool, patience time.Duration) (left int64) {
	if s == nil || s.drain(ctx) == 0 {
		return 0
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	return s.drain(ctx)
}
