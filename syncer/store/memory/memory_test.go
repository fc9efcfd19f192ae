package memory_test

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/memory"
	"sync-agent/syncer/store/storetest"
	"sync-agent/watcher/filter"
)

func with(opts memory.Options, change func(*memory.Options)) memory.Options {
	change(&opts)
	return opts
}

var kinds = map[string]memory.Options{
	"bucket":           memory.Bucket(),
	"versioned bucket": with(memory.Bucket(), func(o *memory.Options) { o.Versioned = true }),
	"folding bucket":   with(memory.Bucket(), func(o *memory.Options) { o.Folding.Unicode = entry.Yes }),
	"weak bucket": with(memory.Bucket(), func(o *memory.Options) {
		o.Traits = store.Traits{KeepsMetadata: true}
		o.Limits.Checksum = entry.MD5
		o.Limits.MaxCopySize = 0
	}),
	"directory": memory.Directory(),
	"folding directory": with(memory.Directory(), func(o *memory.Options) {
		o.Folding = entry.Folding{Case: entry.Yes, Unicode: entry.Yes}
	}),
}

func TestConformsAsADestination(t *testing.T) {
	for name, opts := range kinds {
		t.Run(name, func(t *testing.T) {
			storetest.Destination(t, func(_ *testing.T, source store.Source) store.Destination {
				return memory.New(with(opts, func(o *memory.Options) { o.Source = source }))
			})
		})
	}
}

func TestConformsAsASource(t *testing.T) {
	for name, opts := range kinds {
		t.Run(name, func(t *testing.T) {
			storetest.Source(t, func(_ *testing.T, files storetest.Files, rules *filter.Filter) (store.Source, storetest.Rewrite) {
				source := memory.New(with(opts, func(o *memory.Options) { o.Filter = rules }))
				write := func(path entry.Path, text string) { source.Set(entry.Key(path), text) }
				for path, text := range files {
					write(path, text)
				}
				return source, write
			})
		})
	}
}

func TestAHookFailsAnOperationBeforeOrAfterItTakesEffect(t *testing.T) {
	errInjected := errors.New("injected")
	bucket := memory.New(memory.Bucket())
	var calls []memory.Call
	bucket.SetHook(func(call memory.Call) error {
		calls = append(calls, call)
		if call.Done == (call.Key == "after") {
			return errInjected
		}
		return nil
	})
	for _, key := range []entry.Key{"before", "after"} {
		bucket.Set(key, "hello")
		if err := bucket.Delete(t.Context(), key); !errors.Is(err, errInjected) {
			t.Errorf("deleting %q gives %v", key, err)
		}
	}
	if got := bucket.Files(); !maps.Equal(got, map[string]string{"before": "hello"}) {
		t.Errorf("the bucket holds %q", got)
	}
	want := []memory.Call{
		{Op: memory.Delete, Key: "before"},
		{Op: memory.Delete, Key: "after"},
		{Op: memory.Delete, Key: "after", Done: true},
	}
	if !slices.Equal(calls, want) {
		t.Errorf("the hook saw %v", calls)
	}
}

func TestOnlyASiblingsObjectsCanBeCopied(t *testing.T) {
	source := memory.New(memory.Bucket())
	origin := source.Origin(source.Set("f", "hello"), 5)
	if memory.New(memory.Bucket()).CanCopy(origin) {
		t.Error("an unrelated store offers to copy it")
	}
	sibling := source.NewSibling(memory.Bucket())
	if _, err := sibling.Copy(t.Context(), store.Target{Key: "copy"}, origin); err != nil {
		t.Fatal(err)
	}
	if got, _ := sibling.Get("copy"); got != "hello" {
		t.Errorf("the copy holds %q", got)
	}
}
