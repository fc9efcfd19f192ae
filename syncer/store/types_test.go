package store

import (
	"mime"
	"testing"

	"sync-agent/state/entry"
)

func TestContentTypesDoNotDependOnTheHost(t *testing.T) {
	for _, extension := range []string{".woff", ".hostonly"} {
		if err := mime.AddExtensionType(extension, "application/x-from-the-host"); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[entry.Path]string{
		"a.woff":       "font/woff",
		"d/live.m3u8":  "application/vnd.apple.mpegurl",
		"IMG_1.HEIC":   "image/heic",
		"index.html":   "text/html; charset=utf-8",
		"a.tar.gz":     "application/gzip",
		"a.hostonly":   "application/octet-stream",
		"site.html/a":  "application/octet-stream",
		"folder.html/": "application/x-directory",
	} {
		if got := MetaOf(&Content{Entry: entry.Entry{Path: name}}, 0).Headers["Content-Type"]; got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}
