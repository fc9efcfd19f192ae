// Package web runs web servers on loopback, as the sources of lists of URLs.
package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"sync-agent/test/rig"
)

// Routes maps the patterns of http.ServeMux to their handlers.
type Routes map[string]http.HandlerFunc

// Serve returns the URL of a server that runs until the test ends.
func Serve(t testing.TB, routes Routes) string {
	mux := http.NewServeMux()
	for pattern, handler := range routes {
		mux.Handle(pattern, handler)
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

// ServeFiles is Serve for a folder of files.
func ServeFiles(t testing.TB, files rig.Files) string {
	t.Helper()
	root := http.Dir(rig.NewTree(t, files).Root)
	return Serve(t, Routes{"/": http.FileServer(root).ServeHTTP})
}

// File serves a body, with ranges and conditions. Without an ETag it gives no version at all.
func File(etag, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if etag != "" {
			w.Header().Set("ETag", `"`+etag+`"`)
		}
		http.ServeContent(w, r, r.URL.Path, time.Time{}, strings.NewReader(body))
	}
}
