package store

import (
	"strings"
	"unicode/utf8"

	"sync-agent/state/entry"
)

const LinkSuffix = entry.LinkSuffix

// MayBeShared reports whether some other path could be given this key too.
func MayBeShared(key entry.Key) bool {
	return strings.HasSuffix(string(key), LinkSuffix) ||
		strings.ContainsFunc(string(key), func(r rune) bool { return r == '%' || r >= utf8.RuneSelf })
}
