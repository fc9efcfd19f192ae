// Package headers holds a job's rules of which objects get which headers, tags and storage class.
package headers

import (
	"maps"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

// Rule gives something to the files that its patterns would exclude.
type Rule struct {
	Patterns []filter.Pattern
	// A header with an empty value takes back what an earlier rule gave.
	store.Given
}

// Rules may be used from several goroutines at once. A nil *Rules gives nothing.
type Rules struct {
	rules    []Rule
	matchers []*filter.Filter
	givesTag bool
}

// Compile spells the patterns as the job's own filter does. It returns nil for no rules.
func Compile(rules []Rule, job filter.Options) (*Rules, error) {
	if len(rules) == 0 {
		return nil, nil
	}
	compiled := &Rules{rules: rules}
	for _, rule := range rules {
		matcher, err := filter.New(filter.Options{Excludes: rule.Patterns, Roots: job.Roots, NameEncoding: job.NameEncoding})
		if err != nil {
			return nil, err
		}
		compiled.matchers = append(compiled.matchers, matcher)
		compiled.givesTag = compiled.givesTag || len(rule.Tags) > 0
	}
	return compiled, nil
}

// For gives what all the rules that match give together. Of two values for one name, the later wins.
// Only files get any: no link, no folder's marker, and none of the agent's own objects.
func (r *Rules) For(file *entry.Entry) (given store.Given) {
	if r == nil || file.Kind != entry.File || file.Path.IsDir() || entry.Key(file.Path).Reserved() {
		return given
	}
	if r.givesTag {
		given.Tags = store.Tags{} // a copy must not keep those that its original got under another name
	}
	for i, rule := range r.rules {
		if r.matchers[i].Check(file.Path) == "" {
			continue
		}
		given.Headers = overlay(given.Headers, rule.Headers)
		given.User = overlay(given.User, rule.User)
		maps.Copy(given.Tags, rule.Tags)
		if rule.StorageClass != "" {
			given.StorageClass = rule.StorageClass
		}
	}
	return given
}

func overlay(values, later map[string]string) map[string]string {
	if values == nil {
		values = map[string]string{}
	}
	maps.Copy(values, later)
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	return values
}
