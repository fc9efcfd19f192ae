package verify

import (
	"strconv"
	"strings"

	"sync-agent/state/entry"
)

// A row of the tables is a tag and fields. Objects sort before paths.
const (
	tagObject = "d" // size, time, ETag
	tagPath   = "s" // kind, size, the mtime, a remote version's ETag and time, and the path if it is not the key
	tagKnown  = "k" // the key is accounted for
	tagUnread = "u" // nothing is known of the source at or below the key

	tagBefore = "1" // the stamp in the earlier census
	tagAfter  = "2" // and in the later
)

const separator = "\x00"

func objectRow(key entry.Key, object *entry.Object) [2]string {
	return [2]string{string(key), tagObject + number(object.Size) + separator + timeField(entry.TimeOf(object.Modified)) + separator + object.ETag}
}

func objectOf(key, row string) *entry.Object {
	fields := strings.SplitN(row[len(tagObject):], separator, 3)
	return &entry.Object{
		Key:      entry.Key(key),
		Size:     numberIn(fields[0]),
		Modified: timeIn(fields[1]).Std(),
		ETag:     fields[2],
	}
}

func pathRow(key entry.Key, e *entry.Entry) [2]string {
	row := tagPath + string(rune(e.Kind)) + number(e.Size) + separator + timeField(e.ModTime) + separator + e.ETag + separator
	if e.ETag != "" {
		row += number(e.ChangeTime.Sec)
	}
	if string(key) != string(e.Path) {
		row += separator + string(e.Path)
	}
	return [2]string{string(key), row}
}

func entryOf(key, row string) entry.Entry {
	fields := strings.SplitN(row[len(tagPath)+1:], separator, 5)
	e := entry.Entry{
		Path:       entry.Path(key),
		Kind:       entry.Kind(row[len(tagPath)]),
		Size:       numberIn(fields[0]),
		ModTime:    timeIn(fields[1]),
		ETag:       fields[2],
		ChangeTime: entry.Time{Sec: numberIn(fields[3])},
	}
	if len(fields) == 5 {
		e.Path = entry.Path(fields[4])
	}
	return e
}

func timeField(t entry.Time) string { return number(t.Sec) + "." + number(int64(t.Nsec)) }

func timeIn(field string) entry.Time {
	sec, nsec, _ := strings.Cut(field, ".")
	return entry.Time{Sec: numberIn(sec), Nsec: int32(numberIn(nsec))}
}

func number(n int64) string { return strconv.FormatInt(n, 10) }

// numberIn is zero for a field that was left empty.
func numberIn(field string) int64 {
	if field == "" {
		return 0
	}
	n, _ := strconv.ParseInt(field, 10, 64) // number wrote it
	return n
}
