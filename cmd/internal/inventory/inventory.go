// Package inventory writes what a source holds, as a list that a later job can
// take as its source, or as JSON.
//
// The listing goes into a table on disk first. So the output is sorted and has no
// repeats, and a listing that breaks off writes nothing.
package inventory

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/store/urls"
)

type Options struct {
	Console *report.Console
	Config  *configs.Config
	Output  string // a file, or empty for stdout
}

func Run(ctx context.Context, options Options) error {
	jobs := options.Config.Jobs
	if jobs[0].Group != jobs[len(jobs)-1].Group {
		return entry.Refusal("the config has several jobs, and a list has one source", "pick one with --job NAME")
	}
	if options.Output == "" {
		total, err := list(ctx, options, options.Console)
		if err != nil {
			return err
		}
		return total.exit().Err()
	}
	draft, err := report.NewDraft(options.Output)
	if err != nil {
		return err
	}
	defer draft.Discard()
	options.Config.AddOwnPaths(options.Output, draft.Temporary())
	total, err := list(ctx, options, draft.Console)
	if err != nil {
		return err
	}
	if err := draft.Keep(); err != nil {
		return err
	}
	return total.exit().Err()
}

// list writes the lines to out, and the summary to the console.
func list(ctx context.Context, options Options, out *report.Console) (*summaryLine, error) {
	config := &options.Config.Jobs[0]
	observer := &report.Run{Console: options.Console, Job: config.Name}
	wiring, err := job.Wire(ctx, options.Config, config, job.Options{Observer: observer})
	if err != nil {
		return nil, err
	}
	defer wiring.Close()
	lines, err := state.NewGroups()
	if err != nil {
		return nil, err
	}
	defer lines.Close()
	if err := wiring.CheckSource(ctx); err != nil {
		return nil, err
	}
	l := &lister{
		ctx:     ctx,
		wiring:  wiring,
		console: options.Console,
		lines:   lines,
		total:   summaryLine{Type: "summary", Job: config.Name},
	}
	if err := wiring.Source.Scan(ctx, entry.Scope{Dir: entry.Root}, l); err != nil {
		return nil, err
	}
	if err := l.write(out); err != nil {
		return nil, err
	}
	l.summarize()
	return &l.total, nil
}

// lister is the entry.Visitor of a listing.
type lister struct {
	ctx     context.Context
	wiring  *job.Wiring
	console *report.Console
	lines   *state.Groups // by path

	mu    sync.Mutex
	total summaryLine
}

type entryLine struct {
	Type    string     `json:"type"`
	Path    entry.Path `json:"path"`
	Kind    string     `json:"kind"`
	Source  entry.Path `json:"source"`
	Size    *int64     `json:"size,omitempty"`
	ModTime string     `json:"mtime,omitempty"`
	ETag    string     `json:"etag,omitempty"`
}

type summaryLine struct {
	Type     string `json:"type"`
	Job      string `json:"job"`
	Files    int64  `json:"files"`
	Excluded int64  `json:"excluded"`
	Fail     int64  `json:"fail"`
}

func (s *summaryLine) exit() report.Exit {
	if s.Fail > 0 {
		return report.Incomplete
	}
	return report.Done
}

func (*lister) Enter(entry.Path, entry.Volume) error { return nil }
func (*lister) Complete(entry.Path, bool) error      { return nil }

func (l *lister) Visit(batch entry.Batch) error {
	var lines [][2]string
	now := time.Now()
	for i := range batch.Items {
		item := &batch.Items[i]
		eligible := item.Verdict == entry.Eligible
		tooYoung := eligible && l.wiring.Rules.MinAge.Reached(&item.Entry, now).After(now)
		switch {
		case l.wiring.Config.From.Kind == configs.Bucket && entry.Key(item.Path).Reserved():
			// A job that copies a bucket carries the agent's own objects along, but they are no files.
		case item.Verdict == entry.Unreadable:
			l.fail(item.Path, item.Err)
		case item.Verdict == entry.Excluded, tooYoung:
			l.countExcluded()
		case eligible && item.Kind != entry.ImpliedDir:
			line, err := l.format(&item.Entry)
			if errors.Is(err, state.ErrState) {
				return err
			}
			if err != nil {
				l.fail(item.Path, err)
				continue
			}
			lines = append(lines, [2]string{string(item.Path), line})
		}
	}
	return l.lines.Add(lines...)
}

func (l *lister) countExcluded() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total.Excluded++
}

func (l *lister) fail(path entry.Path, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total.Fail++
	l.console.Logf("[%s] %s: %s", entry.Fail, path, entry.Explain(err))
}

func (l *lister) format(e *entry.Entry) (string, error) {
	address, secret, err := l.address(e.Path)
	switch {
	case err != nil:
		return "", err
	case !l.console.JSON && secret:
		return "", entry.Refusal("its URL has a query or a password, which is never written out",
			"give the job the original list, with the same filters")
	case !l.console.JSON:
		return urls.Line(address, e.Path), nil
	}
	line := entryLine{Type: "entry", Path: e.Path, Kind: "file", Source: entry.Path(address), ETag: e.ETag}
	if e.Path.IsDir() {
		line.Kind = "dir"
	} else if e.Size != entry.UnknownSize {
		line.Size = &e.Size
		line.ModTime = e.ModTime.Std().UTC().Format(time.RFC3339Nano)
	}
	if e.Kind == entry.Link {
		line.Kind = "link"
	}
	text, err := json.Marshal(line)
	return string(text), err
}

func (l *lister) address(path entry.Path) (address string, secret bool, err error) {
	if list, ok := l.wiring.Source.(*urls.Source); ok {
		return list.Address(l.ctx, path)
	}
	origin := urls.Origin{Root: strings.TrimSuffix(l.wiring.Config.From.String(), "/") + "/"}
	if l.wiring.Tree != nil {
		origin = urls.Origin{Root: filepath.ToSlash(l.wiring.Tree.Root), Local: true}
	}
	return origin.Join(string(path)), false, nil
}

func (l *lister) write(out *report.Console) error {
	err := l.lines.Each(func(path string, lines []string) error {
		if !entry.Path(path).IsDir() {
			l.total.Files++
		}
		out.Printf("%s", lines[0])
		return context.Cause(l.ctx)
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

func (l *lister) summarize() {
	if l.console.JSON {
		report.Emit(l.console, l.total)
		return
	}
	l.console.Logf("%s: listed %s; excluded %d, fail %d",
		entry.Printable(l.total.Job), report.Files(l.total.Files), l.total.Excluded, l.total.Fail)
}
