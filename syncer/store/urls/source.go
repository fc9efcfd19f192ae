// Package urls puts a list behind store.Source: of URLs, of local paths, or of
// one bucket's objects.
//
// A path of this source is a line's key. The whole list is read into a table on
// disk before anything is listed, so that memory stays flat and neither of two
// lines with one key is sent. Only a line's leaving the list is absence: what a
// line names and cannot be had is a failure, and so never deletes anything.
//
// Any part of a line may be a secret, so errors name lines by their numbers, and
// URLs without their queries and passwords.
package urls

import (
	"cmp"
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
	Get(key string) ([]string, error)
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
	Options
	web *web

	mu      sync.RWMutex
	list    *list // nil until it is first needed
	unused  bool  // no scan has listed it yet
	reached map[Origin]store.Source
}

// New reads nothing yet.
func New(opts Options) *Source {
	return &Source{Options: opts, web: newWeb(opts.Pace, isPrivate), reached: map[Origin]store.Source{}}
}

func (s *Source) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.list != nil {
		s.list.Close()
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

func (s *Source) HasFolder(ctx context.Context, dir entry.Path) (bool, error) {
	meta, err := store.FolderMeta(ctx, s, dir)
	return meta != nil, err
}

func (s *Source) Check(ctx context.Context) error {
	current, err := s.load(ctx, false)
	if err != nil || current.from == nil {
		return err
	}
	return current.from.Check(ctx)
}

// load reads the list if it has not been read, and anew for each scan after the first.
func (s *Source) load(ctx context.Context, forScan bool) (*list, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.list == nil || forScan && !s.unused && !s.list.piped {
		fresh, err := s.read(ctx)
		if err != nil {
			return nil, err
		}
		if s.list != nil {
			s.list.Close()
		}
		s.list, s.unused = fresh, true
	}
	s.unused = s.unused && !forScan
	return s.list, nil
}

func (s *Source) admit(l *line) error {
	if !l.keyless && s.Filter.Check(l.key) != "" {
		return entry.ErrExcluded
	}
	return l.flaw
}

func (s *Source) Open(ctx context.Context, path entry.Path, _ int64) (*store.Content, error) {
	current, l, err := s.find(ctx, path)
	if err != nil {
		return nil, err
	}
	content, err := s.open(ctx, current, l)
	if err != nil && path.IsDir() && path != entry.Root && current.origin.Local {
		if file, fileErr := s.Open(ctx, path.Bare(), entry.UnknownSize); fileErr == nil {
			file.Close()
			return nil, entry.ErrAbsent // its line now names a file
		}
	}
	return content, err
}

// Address is what a path's line names, in full. Secret says that a query or a
// password has been left out of it.
func (s *Source) Address(ctx context.Context, path entry.Path) (address string, secret bool, err error) {
	current, l, err := s.find(ctx, path)
	switch {
	case err != nil:
		return "", false, err
	case current.from != nil:
		return current.origin.Join(l.target), false, nil
	}
	u, err := parseURL(l.target)
	if err != nil {
		return "", false, err
	}
	return shown(u), u.User != nil || u.RawQuery != "", nil
}

func (s *Source) find(ctx context.Context, path entry.Path) (*list, *line, error) {
	s.mu.RLock()
	if s.list == nil {
		s.mu.RUnlock()
		if _, err := s.load(ctx, false); err != nil {
			return nil, nil, err
		}
		s.mu.RLock()
	}
	defer s.mu.RUnlock()
	key := path
	values, err := s.list.Get(string(key))
	if len(values) == 0 && err == nil && path.IsDir() && s.list.origin.Local {
		key = path.Bare()
		values, err = s.list.Get(string(key))
	}
	if len(values) == 0 {
		return nil, nil, cmp.Or(err, entry.ErrAbsent)
	}
	l := new(settle(key, values))
	if key != path {
		l = l.asDir()
	}
	return s.list, l, s.admit(l)
}

func (s *Source) open(ctx context.Context, current *list, l *line) (content *store.Content, err error) {
	if s.Filter.Check(l.key) != "" {
		return nil, entry.ErrExcluded
	}
	if current.from == nil {
		content, err = s.web.open(ctx, l.target, l.key)
	} else {
		content, err = current.from.Open(ctx, entry.Path(l.target), entry.UnknownSize)
	}
	switch {
	case err != nil && l.place == implied:
		return nil, entry.ErrExcluded // its marker stays as it is
	case errors.Is(err, entry.ErrAbsent) && !errors.Is(err, entry.ErrNowDir):
		cure := "mend or remove the line"
		if current.origin.Local {
			cure += "; a path must not lead through a link"
		}
		return nil, entry.Refusal(fmt.Sprintf("%s names %s, which is not there", l.place, current.origin.Join(l.target)), cure)
	case err != nil:
		return nil, err
	}
	if content.Path = l.key; s.Filter.Empty(&content.Entry) != "" {
		content.Close()
		return nil, entry.ErrExcluded
	}
	return content, nil
}
