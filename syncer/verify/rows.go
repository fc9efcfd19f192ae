package verify

import (
	"strconv"
	"strings"

	"sync-agent/state/entry"
)

// A row of the tables is a tag and fields. Objects sort before paths.
const (
	tagObject = "d" // size, ETag
	tagPath   = "s" // kind, size, a remote version's ETag and time, and the path if it is not the key
	tagKnown  = "k" // the key is accounted for
	tagUnread = "u" // nothing is known of the source at or below the key
)

const separator = "\x00"

func objectRow(object *entry.Object) [2]string {
	return [2]string{string(object.Key), tagObject + strconv.FormatInt(object.Size, 10) + separator + object.ETag}
}

func objectOf(key, row string) *entry.Object {
	size, etag, _ := strings.Cut(row[len(tagObject):], separator)
	object := &entry.Object{Key: entry.Key(key), ETag: etag}
	object.Size, _ = strconv.ParseInt(size, 10, 64) // objectRow wrote it
	return object
}

func pathRow(key entry.Key, e *entry.Entry) [2]string {
	row := tagPath + string(rune(e.Kind)) + strconv.FormatInt(e.Size, 10) + separator + e.ETag + separator
	if e.ETag != "" {
		row += strconv.FormatInt(e.ChangeTime.Sec, 10)
	}
	if string(key) != string(e.Path) {
		row += separator + string(e.Path)
	}
	return [2]string{string(key), row}
}

func entryOf(key, row string) entry.Entry {
	size, rest, _ := strings.Cut(row[len(tagPath)+1:], separator)
	etag, rest, _ := strings.Cut(rest, separator)
	changed, path, differs := strings.Cut(rest, separator)
	if !differs {
		path = key
	}
	e := entry.Entry{Path: entry.Path(path), Kind: entry.Kind(row[len(tagPath)]), ETag: etag}
	e.Size, _ = strconv.ParseInt(size, 10, 64) // pathRow wrote it
	if etag != "" {
		e.ChangeTime.Sec, _ = strconv.ParseInt(changed, 10, 64)
	}
	return e
}
