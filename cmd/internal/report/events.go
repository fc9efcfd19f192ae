package report

import (
	"context"
	"log/slog"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
)

// FileLine is an events.File in JSON.
type FileLine struct {
	Type    string        `json:"type"`
	Job     string        `json:"job"`
	Status  entry.Status  `json:"status"`
	Path    entry.Path    `json:"path"`
	Key     entry.Path    `json:"key,omitempty"`
	Size    int64         `json:"size"`
	Bytes   int64         `json:"bytes,omitempty"`
	Detail  events.Detail `json:"detail,omitempty"`
	Reason  string        `json:"reason,omitempty"`
	Dropped []string      `json:"dropped,omitempty"`
	Cause   string        `json:"cause,omitempty"`
	Cure    string        `json:"cure,omitempty"`
}

func NewFileLine(job string, event *events.File) FileLine {
	line := FileLine{
		Type:    "file",
		Job:     job,
		Status:  event.Status,
		Path:    event.Path,
		Key:     entry.Path(event.Key),
		Size:    max(event.Size, 0),
		Bytes:   event.Sent,
		Detail:  event.Detail,
		Reason:  event.Reason,
		Dropped: event.Dropped,
	}
	if event.Err != nil {
		line.Cause = event.Err.Error()
		line.Cure = entry.CureOf(event.Err)
	}
	return line
}

// Routine reports whether nothing was done for the path. Such events are shown only with -v.
func Routine(event *events.File) bool {
	unchanged := event.Status == entry.Skip && event.Detail == ""
	return unchanged || event.Status == entry.InProgress || event.Status == entry.ConditionNotMatch
}

// Log reports a long-running job's events through slog. Unless the console is verbose, it sums
// up warnings and errors that repeat. Results are never summed up.
type Log struct {
	Console *Console
	Logger  *slog.Logger
	Job     string

	repeats *repeats
}

func NewLog(console *Console, logger *slog.Logger, job string) Log {
	l := Log{Console: console, Logger: logger, Job: job}
	l.repeats = &repeats{
		spans:  map[kind]*span{},
		begins: func(k kind) { l.logRepeats(k, "further lines like these are only counted") },
		tell: func(k kind, count int64) {
			l.logRepeats(k, "more like these were not logged", slog.Int64("count", count))
		},
	}
	return l
}

// Flush logs the counts of the lines that have been left out.
func (l Log) Flush() { l.repeats.flush() }

func (l Log) admit(k kind) bool { return l.Console.Verbose || l.repeats.admit(k) }

func (l Log) logRepeats(k kind, text string, more ...slog.Attr) {
	level := slog.LevelWarn
	if k.message == string(entry.Fail) {
		level = slog.LevelError
		text += "; agent status --failed lists all failures"
	}
	attrs := append([]slog.Attr{slog.String("job", l.Job)}, more...)
	if k.message == "" {
		attrs = append(attrs, slog.String("warning", k.detail))
	} else {
		attrs = append(attrs, slog.String("status", k.message), slog.String("cure", k.detail))
	}
	l.Logger.LogAttrs(context.Background(), level, text, attrs...)
}

func (l Log) File(event events.File) {
	if l.Console.printsStatusLines() {
		l.Console.printStatusLine(&event)
		_ = l.Console.Flush() // no summary will come to do it
	}
	if l.Console.JSON && (l.Console.Verbose || !Routine(&event)) {
		Emit(l.Console, NewFileLine(l.Job, &event))
		_ = l.Console.Flush() // the job matters more than a reader that has left
	}
	level := slog.LevelDebug
	switch {
	case event.Status == entry.Fail:
		level = slog.LevelError
	case event.Status == entry.Vanished, event.Status == entry.Pending, event.IsIncomplete():
		level = slog.LevelWarn
	case event.Status == entry.Deleted:
		level = slog.LevelInfo
	}
	if !l.Logger.Enabled(context.Background(), level) {
		return
	}
	if level >= slog.LevelWarn && !l.admit(kind{message: string(event.Status), detail: entry.CureOf(event.Err)}) {
		return
	}
	attrs := []slog.Attr{slog.String("job", l.Job), slog.Any("path", event.Path), slog.Int64("size", max(event.Size, 0))}
	if event.Detail != "" {
		attrs = append(attrs, slog.String("detail", string(event.Detail)))
	}
	if len(event.Dropped) > 0 {
		attrs = append(attrs, slog.Any("dropped", event.Dropped))
	}
	if event.Err != nil {
		attrs = append(attrs, slog.String("cause", event.Err.Error()), slog.String("cure", entry.CureOf(event.Err)))
	}
	l.Logger.LogAttrs(context.Background(), level, string(event.Status), attrs...)
}

func (l Log) Note(note events.Note) {
	level := slog.LevelInfo
	switch note.Kind {
	case events.Warning:
		if !l.admit(kind{detail: note.Text}) {
			return
		}
		level = slog.LevelWarn
	case events.Trouble:
		level = slog.LevelError
	case events.Info, events.Recovery:
	}
	l.Logger.Log(context.Background(), level, note.Text, "job", l.Job)
}
