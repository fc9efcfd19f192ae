package report

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"sync-agent/state/entry"
)

// Frame gathers one round of agent status --watch. On a terminal each round
// replaces the last; elsewhere they follow one another.
type Frame struct {
	console *Console
	lines   []string
	earlier map[ends]timedStatus
}

// ends identify a job, whose name need not be unique.
type ends struct{ source, destination string }

type timedStatus struct {
	status *Status
	at     time.Time
}

func NewFrame(console *Console) *Frame {
	return &Frame{console: console, earlier: map[ends]timedStatus{}}
}

func (f *Frame) Add(status *Status) {
	now := time.Now()
	job := ends{source: status.Source, destination: status.Destination}
	if earlier, ok := f.earlier[job]; ok {
		status.MeasureSince(earlier.status, now.Sub(earlier.at))
	}
	f.earlier[job] = timedStatus{status: status, at: now}
	if f.console.JSON {
		Emit(f.console, status)
	} else {
		f.lines = append(f.lines, status.Lines(now)...)
	}
}

func (f *Frame) AddError(job string, err error) {
	if f.console.JSON {
		f.console.Error(job, err)
	} else {
		f.lines = append(f.lines, entry.Printable(job)+": "+entry.Explain(err))
	}
}

// Draw shows what has been added, and begins the next round.
func (f *Frame) Draw() error {
	lines := append([]string{time.Now().Format(time.DateTime)}, f.lines...)
	f.lines = nil
	_, height, err := term.GetSize(int(os.Stdout.Fd()))
	switch {
	case f.console.JSON:
	case err != nil || height < 3 || os.Getenv("TERM") == "dumb":
		f.console.Printf("%s\n", strings.Join(lines, "\n"))
	default:
		room := height - 2
		if len(lines) > room+1 {
			lines = append(lines[:room], fmt.Sprintf("... %d more lines; pick a job with --job", len(lines)-room))
		}
		const clearScreen = "\x1b[H\x1b[J"
		f.console.Printf("%s%s", clearScreen, strings.Join(lines, "\n"))
	}
	return f.console.Flush()
}
