package job

import (
	"encoding/json"
	"fmt"
	"reflect"

	"sync-agent/configs"
	"sync-agent/state/entry"
	"sync-agent/syncer/headers"
)

// wireHeaders comes after the destination, whose provider knows its storage classes.
func (w *Wiring) wireHeaders() (err error) {
	rules := w.Rules.Headers
	if len(rules) == 0 || w.Destination == nil {
		return nil
	}
	if w.Config.To.Kind != configs.Bucket {
		return entry.Refusal("the files of a directory have no headers", "remove headers from this job")
	}
	for i, rule := range rules {
		if err := w.ends.destinationBucket.CheckStorageClass(rule.StorageClass); err != nil {
			return fmt.Errorf("rule %d of headers: %w", i+1, err)
		}
	}
	w.headers, err = headers.Compile(rules, w.Rules.Filter)
	return err
}

// headerChange is a state.HeaderChange.
func (w *Wiring) headerChange(lastRules string) func(*entry.Entry) bool {
	var last Rules
	_ = json.Unmarshal([]byte(lastRules), &last) // a state without rules has given no headers
	if len(last.Headers)+len(w.Rules.Headers) == 0 || reflect.DeepEqual(last.Headers, w.Rules.Headers) {
		return nil
	}
	former, err := headers.Compile(last.Headers, last.Filter)
	return func(file *entry.Entry) bool {
		return err != nil || former.For(file).Stamp() != w.headers.For(file).Stamp()
	}
}
