// Package urls puts a list behind store.Source: of URLs, of local paths, or of
// one bucket's objects.
//
// A path of this source is a line's key. The whole list is read into a table on
// disk before anything is listed, so that memory stays flat and neither of two
// lines with one key is sent. A path is absent only if no line has its key. If what
// a line names cannot be fetched, that is a failure, and so never deletes anything.
//
// Any part of a line may be a secret, so errors name lines by their numbers, and
// URLs without their queries and passwords.
package urls

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

// Table gathers values under keys, outside memory.
type Table interface {
	Add(pairs ...[2]string) error
	// Get returns a key's values in order. It may leave out any but the first and the last.
	Get(key string) ([]string, error)
	// HasBelow reports whether any longer key starts with dir, which ends in a slash.
	HasBelow(dir string) (bool, error)
	Each(visit func(key string, values []string) error) error
	Close() error
}

type Options struct {
	Syntax
	// Path is a list, or a folder of lists.
	Path   string
	Filter *filter.Filter // judges the keys
	// Span is what a scan lists, by the keys that Naming gives.
	Span   entry.Span
	Naming entry.Naming
	// Reach opens a line's origin, unless that is the web. It is called once for each.
	Reach    func(context.Context, Origin) (store.Source, error)
	NewTable func() (Table, error)
	Pace     *pace.Endpoint
}

type Source struct {
	opts Options
	web  *web

	mu      sync.RWMutex
	list    *list // nil until it is first needed
	scanned bool  // a scan has used this reading of the list
	reached map[Origin]store.Source
}

// New reads nothing yet.
func New(opts Options) *Source {
	return &Source{opts: opts, web: newWeb(opts.Pace, isPrivate), reached: map[Origin]store.Source{}}
}

func (s *Source) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.list != nil {
		s.list.table.Close()
	}
	s.web.close()
	for _, from := range s.reached {
		if connected, ok := from.(interface{ Close() }); ok {
			connected.Close()
		}
	}
}

// Traits are those of the web, whatever the lines name: a list is flat, and says nothing of its own.
func (s *Source) Traits() store.Traits { return store.Traits{} }

func (s *Source) Check(ctx context.Context) error {
	current, err := s.load(ctx)
	if err != nil || current.from == nil {
		return err
	}
	return current.from.Check(ctx)
}

// load reads the list unless it has been read.
func (s *Source) load(ctx context.Context) (*list, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.list == nil {
		if err := s.reload(ctx); err != nil {
			return nil, err
		}
	}
	return s.list, nil
}

// loadForScan reads the list anew for each scan after the first.
func (s *Source) loadForScan(ctx context.Context) (*list, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.list == nil || s.scanned && !s.list.piped {
		if err := s.reload(ctx); err != nil {
			return nil, err
		}
	}
	s.scanned = true
	return s.list, nil
}

// reload needs the lock. If it fails, the earlier reading stays.
func (s *Source) reload(ctx context.Context) error {
	table, err := s.opts.NewTable()
	if err != nil {
		return err
	}
	builder := newListBuilder(&s.opts, table)
	err = builder.readAll(ctx)
	if err == nil {
		builder.list.from, err = s.reach(ctx, builder.list.origin)
	}
	if err != nil {
		table.Close()
		return err
	}
	if s.list != nil {
		s.list.table.Close()
	}
	s.list = builder.list
	return nil
}

// reach returns nil for the web.
func (s *Source) reach(ctx context.Context, origin Origin) (store.Source, error) {
	if from := s.reached[origin]; from != nil || origin == theWeb {
		return from, nil
	}
	from, err := s.opts.Reach(ctx, origin)
	if err != nil {
		return nil, err
	}
	s.reached[origin] = from
	return from, nil
}

// withList keeps a scan from replacing the list, and closing its table, while use runs.
func (s *Source) withList(ctx context.Context, use func(*list) error) error {
	s.mu.RLock()
	loaded := s.list != nil
	s.mu.RUnlock()
	if !loaded {
		if _, err := s.load(ctx); err != nil {
			return err
		}
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return use(s.list)
}

// find returns a path's line, if it is one that may be opened.
func (s *Source) find(ctx context.Context, path entry.Path) (current *list, found *line, err error) {
	err = s.withList(ctx, func(l *list) error {
		current = l
		found, err = l.find(path)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	return current, found, s.admit(found)
}

func (s *Source) admit(l *line) error {
	if !l.keyless && s.opts.Filter.Check(l.key) != "" {
		return entry.ErrExcluded
	}
	return l.flaw
}

func (s *Source) HasFolder(ctx context.Context, dir entry.Path) (has bool, err error) {
	err = s.withList(ctx, func(l *list) error {
		has, err = l.table.HasBelow(string(dir))
		return err
	})
	if has || err != nil {
		return has, err
	}
	meta, err := store.FolderMeta(ctx, s, dir)
	return meta != nil, err
}

func (s *Source) Open(ctx context.Context, path entry.Path, _ int64) (*store.Content, error) {
	current, l, err := s.find(ctx, path)
	if err != nil {
		return nil, err
	}
	content, err := s.open(ctx, current, l)
	if err != nil && current.origin.Local && s.isFileNow(ctx, path) {
		return nil, entry.ErrAbsent
	}
	return content, err
}

// isFileNow reports whether the path is a directory's, and its line names a file by now.
func (s *Source) isFileNow(ctx context.Context, path entry.Path) bool {
	if !path.IsDir() || path == entry.Root {
		return false
	}
	file, err := s.Open(ctx, path.Bare(), entry.UnknownSize)
	if err != nil {
		return false
	}
	file.Close()
	return true
}

func (s *Source) open(ctx context.Context, current *list, l *line) (content *store.Content, err error) {
	if s.opts.Filter.Check(l.key) != "" {
		return nil, entry.ErrExcluded
	}
	if current.from == nil {
		content, err = s.web.open(ctx, l.target, l.key)
	} else {
		content, err = current.from.Open(ctx, entry.Path(l.target), entry.UnknownSize)
	}
	switch {
	case err != nil && l.isImplied():
		return nil, entry.ErrExcluded // its marker stays as it is
	case errors.Is(err, entry.ErrAbsent) && !errors.Is(err, entry.ErrNowDir):
		return nil, notThere(current.origin, l)
	case err != nil:
		return nil, err
	}
	content.Path = l.key
	if s.opts.Filter.Empty(&content.Entry) != "" {
		content.Close()
		return nil, entry.ErrExcluded
	}
	return content, nil
}

// notThere is a failure and not entry.ErrAbsent, which would have the object deleted.
func notThere(origin Origin, l *line) error {
	cure := "mend or remove the line"
	if origin.Local {
		cure += "; a path must not lead through a link"
	}
	return entry.Refusal(fmt.Sprintf("%s names %s, which is not there", l.place, origin.Join(l.target)), cure)
}

// Address is what a path's line names, in full. Secret says that a query or a
// password has been left out of it.
func (s *Source) Address(ctx context.Context, path entry.Path) (address string, secret bool, err error) {
	current, l, err := s.find(ctx, path)
	if err != nil {
		return "", false, err
	}
	if current.from != nil {
		return current.origin.Join(l.target), false, nil
	}
	u, err := parseURL(l.target)
	if err != nil {
		return "", false, err
	}
	return redacted(u), u.User != nil || u.RawQuery != "", nil
}
