package urls

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/memory"
	"sync-agent/syncer/store/storetest"
	"sync-agent/watcher/filter"
)

// memoryTable is a Table in a map.
type memoryTable map[string][]string

func (m memoryTable) Add(pairs ...[2]string) error {
	for _, pair := range pairs {
		key, value := pair[0], pair[1]
		if at, found := slices.BinarySearch(m[key], value); !found {
			m[key] = slices.Insert(m[key], at, value)
		}
	}
	return nil
}

func (m memoryTable) Get(key string) ([]string, error) { return m[key], nil }
func (memoryTable) Close() error                       { return nil }

func (m memoryTable) HasBelow(dir string) (bool, error) {
	for key := range m {
		if key != dir && strings.HasPrefix(key, dir) {
			return true, nil
		}
	}
	return false, nil
}

func (m memoryTable) Each(visit func(string, []string) error) error {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		if err := visit(key, m[key]); err != nil {
			return err
		}
	}
	return nil
}

// listedStore holds the files that a list names.
type listedStore struct{ objects *memory.Store }

func newListedStore(opts memory.Options, files storetest.Files) listedStore {
	listed := listedStore{objects: memory.New(opts)}
	for path, text := range files {
		listed.write(path, text)
	}
	return listed
}

func (l listedStore) write(path entry.Path, text string) { l.objects.Set(entry.Key(path), text) }

func (l listedStore) reach(context.Context, Origin) (store.Source, error) { return l.objects, nil }

// listOf returns a source with a line for each of the files.
func listOf(t *testing.T, opts Options, files storetest.Files, address func(entry.Path) string) *Source {
	t.Helper()
	var text strings.Builder
	for path := range files {
		fmt.Fprintln(&text, address(path))
	}
	opts.Path = filepath.Join(t.TempDir(), "list")
	if err := os.WriteFile(opts.Path, []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	opts.Pace = pace.NewEndpoint(pace.Options{})
	opts.NewTable = func() (Table, error) { return memoryTable{}, nil }
	source := New(opts)
	t.Cleanup(source.Close)
	return source
}

func TestAListOfURLsConforms(t *testing.T) {
	t.Parallel()
	for name, ranges := range map[string]bool{"with ranges": true, "without ranges or versions": false} {
		t.Run(name, func(t *testing.T) {
			storetest.Source(t, func(t *testing.T, files storetest.Files, rules *filter.Filter) (store.Source, storetest.Rewrite) {
				listed := newListedStore(memory.Bucket(), files)
				server := httptest.NewServer(listed.handler(ranges))
				t.Cleanup(server.Close)
				address := func(path entry.Path) string { return server.URL + (&url.URL{Path: "/" + string(path)}).EscapedPath() }
				return listOf(t, Options{Filter: rules}, files, address), listed.write
			})
		})
	}
}

func (l listedStore) handler(ranges bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		key := entry.Key(strings.TrimPrefix(r.URL.Path, "/"))
		text, _ := l.objects.Get(key)
		if !ranges {
			fmt.Fprint(w, text)
			return
		}
		w.Header().Set("Etag", `"`+l.objects.Stat(key).ETag+`"`)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
	}
}

func TestAListOfObjectsOrFilesConforms(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		base  Origin
		store memory.Options
	}{
		"objects": {Origin{Root: "s3://bucket/"}, memory.Bucket()},
		"files":   {Origin{Root: t.TempDir(), Local: true}, memory.Directory()},
	} {
		t.Run(name, func(t *testing.T) {
			storetest.Source(t, func(t *testing.T, files storetest.Files, rules *filter.Filter) (store.Source, storetest.Rewrite) {
				listed := newListedStore(c.store, files)
				opts := Options{Syntax: Syntax{Base: &c.base}, Filter: rules, Reach: listed.reach}
				return listOf(t, opts, files, func(path entry.Path) string { return string(path) }), listed.write
			})
		})
	}
}
