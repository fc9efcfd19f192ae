package model

import (
	"bytes"
	"os"
	"sync"
	"time"
)

// A log gets a byte every few milliseconds, whatever else happens. One byte is the least
// that a write can show, so each start of its text is a version that it has had.
const busyLog = "busy.log"

func logText(size int) string {
	const line = "this line is written over and over\n"
	return string(bytes.Repeat([]byte(line), size/len(line)+1)[:size])
}

func isLogVersion(object observation) bool {
	return object.name == busyLog && object.content == logText(len(object.content))
}

// startLog is for a source that is the tree itself.
func (m *model) startLog() {
	if m.stopLog != nil || m.world.from != directoryEnd {
		return
	}
	log, err := os.OpenFile(m.job.Source.Path(busyLog), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	m.job.Must(err)
	info, err := log.Stat()
	m.job.Must(err)
	stopped := make(chan struct{})
	var writer sync.WaitGroup
	writer.Go(func() {
		defer log.Close()
		for size := int(info.Size()); ; size++ {
			if _, err := log.WriteString(logText(size + 1)[size:]); err != nil {
				m.t.Error(err)
				return
			}
			select {
			case <-stopped:
				return
			case <-time.After(time.Duration(2+size%7*size%40) * time.Millisecond): // around settle
			}
		}
	})
	m.stopLog = func() {
		close(stopped)
		writer.Wait()
	}
	m.t.Cleanup(m.restLog)
}

// restLog comes before anything that compares the destination with the tree.
func (m *model) restLog() {
	if m.stopLog != nil {
		m.stopLog()
		m.stopLog = nil
	}
}
