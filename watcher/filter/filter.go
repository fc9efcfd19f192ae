// Package filter decides which paths of a source belong to a job. The scanner,
// the watcher and the remote sources all ask the same Filter, by name alone, so
// that what is excluded is never opened.
package filter

import (
	"slices"

	"sync-agent/state/entry"
)

// Pattern is a line in gitignore syntax, and where the user wrote it.
type Pattern struct {
	Text   string
	Origin string
}

type Options struct {
	// Roots are the absolute spellings of a directory source. An exclude that
	// starts with one of them also names that very path.
	Roots    []string
	Excludes []Pattern
	Includes []Pattern
	// The expressions are searched for in Base followed by the path.
	ExcludeRegex, IncludeRegex []string
	Base                       string
	IgnoreEmpty                bool
	NameEncoding               string
	// Own are the agent's own files and folders, which no pattern brings back.
	// In them a "?" also stands for a digit, as in the names of daily files.
	Own []entry.Path
}

// Filter may be used from several goroutines at once. The zero Filter leaves out only the agent's temporary files.
type Filter struct {
	// IsOwnFolder, if set, is asked about each path named as entry.OwnFolder is. Such a folder may appear at any time.
	IsOwnFolder func(entry.Path) bool

	excludes, includes ruleSet
	expressions        expressions
	ignoreEmpty        bool
	naming             entry.Naming
	own                []entry.Path
}

// Exclusion says why a path is left out.
type Exclusion string

const (
	notIncluded Exclusion = "it matches none of the includes"
	agentsOwn   Exclusion = "it is the agent's own state, log or mount"
	setAside    Exclusion = "it holds the files that a restore has set aside"
	agentsTemp  Exclusion = "its name is that of one of the agent's temporary files"
)

func New(opts Options) (*Filter, error) {
	excludes, err := compile(opts.Excludes, opts.Roots)
	if err != nil {
		return nil, err
	}
	includes, err := compile(opts.Includes, opts.Roots)
	if err != nil {
		return nil, err
	}
	expressions, err := compileExpressions(opts)
	if err != nil {
		return nil, err
	}
	naming, err := entry.NewNaming(opts.NameEncoding)
	if err != nil {
		return nil, err
	}
	return &Filter{
		excludes:    newRuleSet(excludes),
		includes:    newRuleSet(includes),
		expressions: expressions,
		ignoreEmpty: opts.IgnoreEmpty,
		naming:      naming,
		own:         opts.Own,
	}, nil
}

// Child judges a path whose parent is known to pass. The result is empty if the
// path passes too.
func (f *Filter) Child(path entry.Path) Exclusion {
	if path == entry.Root {
		return ""
	}
	if slices.ContainsFunc(f.own, func(own entry.Path) bool { return isOwn(own, path.Bare()) }) {
		return agentsOwn
	}
	if _, name := path.Bare().Split(); entry.Key(name+"/") == entry.OwnFolder && f.IsOwnFolder != nil && f.IsOwnFolder(path.Bare()) {
		return setAside
	}
	if path.IsTemporary() {
		return agentsTemp
	}
	if rule := f.excludes.lastMatch(path, f.naming); rule != nil && !rule.negated {
		return rule.exclusion
	}
	if len(f.includes.all) > 0 && !path.IsDir() && !f.included(path) {
		return notIncluded
	}
	return f.expressions.judge(path, f.naming)
}

func isOwn(own, path entry.Path) bool {
	if len(own) != len(path) {
		return false
	}
	for i := range len(own) {
		wildDigit := own[i] == '?' && '0' <= path[i] && path[i] <= '9'
		if own[i] != path[i] && !wildDigit {
			return false
		}
	}
	return true
}

// Empty judges by size, which is the one thing that a name does not tell.
func (f *Filter) Empty(e *entry.Entry) Exclusion {
	if f.ignoreEmpty && e.Size == 0 && !e.Path.IsDir() {
		return "it is empty, and ignoreEmptyFiles is set"
	}
	return ""
}

// Judge is Check and Empty together, for a source that lists without descending.
func (f *Filter) Judge(e *entry.Entry) Exclusion {
	if why := f.Check(e.Path); why != "" {
		return why
	}
	return f.Empty(e)
}

// Check judges any path. As in git, nothing comes back from an excluded directory.
func (f *Filter) Check(path entry.Path) Exclusion {
	for i := range len(path) {
		if path[i] == '/' || i == len(path)-1 {
			if why := f.Child(path[:i+1]); why != "" {
				return why
			}
		}
	}
	return ""
}

// Naming is how the job spells its paths.
func (f *Filter) Naming() entry.Naming { return f.naming }

// Selective reports whether only the files that match the includes are wanted.
func (f *Filter) Selective() bool { return len(f.includes.all)+len(f.expressions.includes) > 0 }

// included lets the nearest matching rule decide, so that a directory's name
// includes its contents.
func (f *Filter) included(path entry.Path) bool {
	for ; path != entry.Root; path = path.Parent() {
		if rule := f.includes.lastMatch(path, f.naming); rule != nil {
			return !rule.negated
		}
	}
	return false
}

// Unmatched lists the patterns that have decided no path so far: likely typos.
func (f *Filter) Unmatched() []string {
	var labels []string
	for _, rule := range slices.Concat(f.excludes.all, f.includes.all) {
		if !rule.matched.Load() {
			labels = append(labels, rule.label)
		}
	}
	return labels
}
