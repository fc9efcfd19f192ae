package catalog

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
)

const jobFolderPrefix = "job-"

// folderOf is a job's folder under the prefix of its tree.
func folderOf(job entry.JobID) entry.Key {
	return entry.CatalogFolder + jobFolderPrefix + entry.Key(job) + "/"
}

// BaseOf returns the prefix that a key's catalog describes, if the key is part of one.
func BaseOf(key entry.Key) (base entry.Key, found bool) {
	before, _, found := strings.Cut("/"+string(key), "/"+string(entry.CatalogFolder))
	return key[:min(len(before), len(key))], found
}

// name is what a segment's name tells. Names sort newest first, so a listing begins with the heads.
type name struct {
	text    string
	written time.Time
	// writer is the same for all the segments that one state writes.
	writer string
	// span may be wider than the log's, whose bounds can be long.
	span entry.Span
}

const maxBoundBytes = 60

var (
	boundEncoding = base64.RawURLEncoding
	nameSyntax    = lazyregexp.New(`^([0-7][0-9a-f]{15})-([0-9a-f]{8})-[0-9a-f]{24}(?:\.([\w-]*)\.([\w-]*)\.span)?$`)
)

func sign(secret []byte, text string) string {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

func writerOf(secret []byte) string { return sign(secret, "writer")[:8] }

// newName cannot be guessed without the secret.
func newName(written time.Time, span entry.Span, secret []byte) string {
	text := countdown(written) + "-" + writerOf(secret) + "-" + sign(secret, countdown(written))[:24]
	if span == (entry.Span{}) {
		return text
	}
	bound := func(key entry.Key) string {
		return boundEncoding.EncodeToString([]byte(key[:min(len(key), maxBoundBytes)]))
	}
	return text + "." + bound(span.After) + "." + bound(span.Through) + ".span"
}

func countdown(moment time.Time) string { return fmt.Sprintf("%016x", math.MaxInt64-moment.UnixNano()) }

func parseName(text string) (parsed name, ok bool) {
	parts := nameSyntax.FindStringSubmatch(text)
	if parts == nil {
		return name{}, false
	}
	left, _ := strconv.ParseInt(parts[1], 16, 64) // the syntax allows no more than 63 bits
	after, afterErr := boundEncoding.DecodeString(parts[3])
	through, throughErr := boundEncoding.DecodeString(parts[4])
	if len(through) == maxBoundBytes {
		through = append(through, 0xff) // no key has that byte
	}
	span := entry.Span{After: entry.Key(after), Through: entry.Key(through)}
	return name{text: text, written: time.Unix(0, math.MaxInt64-left), writer: parts[2], span: span}, afterErr == nil && throughErr == nil
}

// namesAmong picks the segments out of a page of a job's folder, newest first.
func namesAmong(objects []entry.Object, folder entry.Key) (names []name) {
	for _, object := range objects {
		if found, ok := parseName(string(object.Key[len(folder):])); ok {
			names = append(names, found)
		}
	}
	slices.SortFunc(names, func(a, b name) int { return strings.Compare(a.text, b.text) })
	return names
}
