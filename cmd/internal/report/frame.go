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
	earlier map[[2]string]statusAt // by source and destination
}

type statusAt struct {
	*Status
	at time.Time
}

func NewFrame(console *Console) *Frame {
	return &Frame{console: console, earlier: map[[2]string]statusAt{}}
}

func (f *Frame) Add(status *Status) {
	now, job := time.Now(), [2]string{status.Source, status.Destination}
	if earlier, ok := f.earlier[job]; ok {
		status.MeasureSince(earlier.Status, now.Sub(earlier.at))
	}
	f.earlier[job] = statusAt{status, now}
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
		if room := height - 2; len(lines) > room+1 {
			lines = append(lines[:room], fmt.Sprintf("... %d more lines; pick a job with --job", len(lines)-room))
		}
		const clearScreen = "\x1b[H\x1b[J"
		f.console.Printf("%s%s", clearScreen, strings.Join(lines, "\n"))
	}
	return f.console.Flush()
}
