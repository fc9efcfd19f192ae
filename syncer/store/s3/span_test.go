package s3

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"sync-agent/state/entry"
)

func listSpan(t *testing.T, server *lister, span entry.Span) (keys []string) {
	var mu sync.Mutex
	b := mockBucket(t, "generic", server.ServeHTTP, func(o *Options) {
		o.Prefix = "p/"
		o.Span = span
	})
	must(t, b.List(t.Context(), func(objects []entry.Object) error {
		mu.Lock()
		defer mu.Unlock()
		for _, object := range objects {
			keys = append(keys, "p/"+string(object.Key))
		}
		return nil
	}))
	slices.Sort(keys)
	return keys
}

func TestSpansListEachKeyOnceInAnyOrder(t *testing.T) {
	t.Parallel()
	var keys []string
	for i := range 24 {
		for _, rest := range []string{"-x/k", ".txt", ".txt.1", "/", "/k", "_"} {
			keys = append(keys, fmt.Sprintf("p/%02d%s", i, rest))
		}
	}
	slices.Sort(keys)
	for name, server := range map[string]lister{
		"bytes":       {},
		"version 1":   {refusesV2: true},
		"a walk":      {walkOrder: true},
		"hashes":      {hashOrder: true},
		"shuffled":    {shuffles: true},
		"cannot skip": {ignoresMarker: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server.keys = keys
			server.pageSize = orderSample
			server.dice = rand.New(rand.NewPCG(1, 1))
			var span entry.Span
			for want := range slices.Chunk(keys, 7) { // seven comes to cut at every kind of name
				span = entry.Span{After: span.Through, Through: entry.Key(want[len(want)-1][len("p/"):])}
				if got := listSpan(t, &server, span); !slices.Equal(got, want) {
					t.Errorf("%s:\n got %q\nwant %q", span, got, want)
				}
			}
		})
	}
}

func TestASpanSkipsThePagesOutsideIt(t *testing.T) {
	t.Parallel()
	server := lister{pageSize: 20}
	for i := range 2000 {
		server.keys = append(server.keys, fmt.Sprintf("p/%04d", i))
	}
	got := listSpan(t, &server, entry.Span{After: "0999", Through: "1029"})
	// The first page, the folder that the bound could name, and two pages of the span.
	if !slices.Equal(got, server.keys[1000:1030]) || server.requests > 4 {
		t.Errorf("%d requests listed %q", server.requests, got)
	}
}
