package record

import (
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
)

// transfer is an event with what the formats need besides.
type transfer struct {
	event *events.File
	job   *configs.Job
	time  time.Time
}

// format gives a whole line, or nil for a transfer that does not belong in its file.
type format func(transfer) []byte

// origin is a file's absolute path, or an object's whole key.
func (t transfer) origin() string {
	if t.job.From.Kind == configs.Directory {
		return entry.Printable(filepath.Join(t.job.From.Path, string(t.event.Path)))
	}
	if t.job.From.Kind == configs.HDFS {
		return entry.Printable(path.Join(t.job.From.Path, string(t.event.Path)))
	}
	return entry.Printable(t.job.From.Prefix + string(t.event.Path))
}

type recordLine struct {
	Time time.Time `json:"time"`
	report.FileLine
	// ModTime is text, since a file's year may be one that time.Time refuses to marshal.
	ModTime string  `json:"mtime,omitempty"`
	Seconds float64 `json:"seconds"`
}

func jsonLine(t transfer) []byte {
	line, _ := json.Marshal(recordLine{ // plain values always marshal
		Time:     t.time,
		FileLine: report.NewFileLine(t.job.Name, t.event),
		ModTime:  t.modTime(),
		Seconds:  float64(t.event.Took.Milliseconds()) / 1000,
	})
	return append(line, '\n')
}

func (t transfer) modTime() string {
	if t.event.ModTime.IsZero() {
		return ""
	}
	return t.event.ModTime.UTC().Format(time.RFC3339Nano)
}

func cosResult(t transfer) []byte {
	if t.event.Status != entry.OK {
		return nil
	}
	return fmt.Appendf(nil, "%s\t%d\t%d\n", t.origin(), t.event.Size, t.event.ModTime.UnixMilli())
}

func cosError(t transfer) []byte {
	if t.event.Status != entry.Fail {
		return nil
	}
	at := t.time.Format(time.DateTime)
	return fmt.Appendf(nil, "%s [%s] %s: %s\n", at, t.event.Status, t.origin(), entry.Explain(t.event.Err))
}

// The columns of Osstransfer's audit log that are filled in. The others describe its inner workings.
const (
	auditVersion      = 0
	auditMessage      = 1
	auditReadline     = 2
	auditTime         = 3
	auditURL          = 4
	auditKey          = 5
	auditObjectSize   = 8
	auditUploadStatus = 13
	auditResponseTime = 18
	auditResult       = 19

	auditColumns = 20
)

func auditLine(t transfer) []byte {
	event := t.event
	if event.Status != entry.OK && event.Status != entry.Fail {
		return nil
	}
	columns := [auditColumns]string{
		auditVersion:      "1",
		auditReadline:     entry.Printable(string(event.Path)),
		auditTime:         t.time.Format(time.DateTime),
		auditURL:          t.origin(),
		auditObjectSize:   strconv.FormatInt(max(event.Size, 0), 10),
		auditUploadStatus: "0",
		auditResponseTime: strconv.FormatInt(event.Took.Milliseconds(), 10),
		auditResult:       "0",
	}
	if event.Key != "" {
		columns[auditKey] = entry.Printable(t.job.To.Prefix + string(event.Key))
	}
	if event.Status == entry.Fail {
		columns[auditMessage] = entry.Explain(event.Err)
		columns[auditUploadStatus] = "1"
		columns[auditResult] = "1"
	}
	return []byte(strings.Join(columns[:], "\t") + "\n")
}

func auditSuccess(t transfer) []byte {
	if t.event.Status != entry.OK {
		return nil
	}
	return auditLine(t)
}
