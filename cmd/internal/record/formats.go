package record

import (
	"encoding/json"
	"fmt"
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
	*events.File
	job  *configs.Job
	time time.Time
}

// format gives a whole line, or nil for a transfer that does not belong in its file.
type format func(transfer) []byte

// origin is a file's absolute path, or an object's whole key.
func (t transfer) origin() string {
	if t.job.From.Kind == configs.Directory {
		return entry.Printable(filepath.Join(t.job.From.Path, string(t.Path)))
	}
	return entry.Printable(t.job.From.Prefix + string(t.Path))
}

func jsonLine(t transfer) []byte {
	line, _ := json.Marshal(struct { // plain values always marshal
		Time time.Time `json:"time"`
		report.FileLine
		// Text, since a file's year may be one that time.Time refuses to marshal.
		ModTime string  `json:"mtime,omitempty"`
		Seconds float64 `json:"seconds"`
	}{t.time, report.NewFileLine(t.job.Name, t.File), t.modTime(), float64(t.Took.Milliseconds()) / 1000})
	return append(line, '\n')
}

func (t transfer) modTime() string {
	if t.ModTime.IsZero() {
		return ""
	}
	return t.ModTime.UTC().Format(time.RFC3339Nano)
}

func cosResult(t transfer) []byte {
	if t.Status != entry.OK {
		return nil
	}
	return fmt.Appendf(nil, "%s\t%d\t%d\n", t.origin(), t.Size, t.ModTime.UnixMilli())
}

func cosError(t transfer) []byte {
	if t.Status != entry.Fail {
		return nil
	}
	return fmt.Appendf(nil, "%s [%s] %s: %s\n", t.time.Format(time.DateTime), t.Status, t.origin(), entry.Explain(t.Err))
}

// auditLine has the twenty columns of Osstransfer's manual. Those that describe its inner workings are empty.
func auditLine(t transfer) []byte {
	const version, message, readline, at, url, key, objectSize, uploadStatus, responseTime, result = 0, 1, 2, 3, 4, 5, 8, 13, 18, 19
	columns := [result + 1]string{
		version: "1", readline: entry.Printable(string(t.Path)), at: t.time.Format(time.DateTime), url: t.origin(),
		objectSize: strconv.FormatInt(max(t.Size, 0), 10), responseTime: strconv.FormatInt(t.Took.Milliseconds(), 10),
		uploadStatus: "0", result: "0",
	}
	if t.Key != "" {
		columns[key] = entry.Printable(t.job.To.Prefix + string(t.Key))
	}
	if t.Status == entry.Fail {
		columns[message], columns[uploadStatus], columns[result] = entry.Explain(t.Err), "1", "1"
	} else if t.Status != entry.OK {
		return nil
	}
	return []byte(strings.Join(columns[:], "\t") + "\n")
}

func auditSuccess(t transfer) []byte {
	if t.Status != entry.OK {
		return nil
	}
	return auditLine(t)
}
