package hook

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"
)

// relayed stands in for the agent's stderr, unless it is nil.
var relayed atomic.Pointer[os.File]

func stderr() *os.File {
	if pipe := relayed.Load(); pipe != nil {
		return pipe
	}
	return os.Stderr
}

// lastLinesPatience is for the end of a relay, whose pipe a program in the background may hold open.
const lastLinesPatience = 250 * time.Millisecond

// Relay passes what all programs print on to log, in whole lines, until stop is called.
// They share one pipe, so that what one leaves in the background can go on printing.
func Relay(log io.Writer) (stop func(), err error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	relayed.Store(writer)
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		defer reader.Close()
		copyLines(log, reader)
	}()
	return func() {
		relayed.Store(nil)
		writer.Close()
		select {
		case <-copied:
		case <-time.After(lastLinesPatience):
		}
	}, nil
}

// copyLines breaks a line that is longer than its buffer.
func copyLines(log io.Writer, from io.Reader) {
	lines := bufio.NewReaderSize(from, 64<<10)
	for {
		line, _, err := lines.ReadLine()
		if err != nil {
			return
		}
		_, _ = fmt.Fprintf(log, "%s\n", line) // the programs must not wait for a reader that has left
	}
}
