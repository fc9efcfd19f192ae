package store

import (
	"strings"
	"unicode/utf8"

	"sync-agent/state/entry"
)

const LinkSuffix = entry.LinkSuffix

// MaxKeyBytes is the longest key that is taken from a listing or a list: four times
// what S3 allows. Each folder in a key costs a row, so a key's cost grows with its square.
const MaxKeyBytes = 4096

// MaxObjectBytes is twenty times what any provider holds. A source that states more is wrong.
const MaxObjectBytes = 1 << 50

// MaxLinkBytes is the longest target that Linux allows a link.
const MaxLinkBytes = 4095

// MayBeShared reports whether some other path could be given this key too.
func MayBeShared(key entry.Key) bool {
	return strings.HasSuffix(string(key), LinkSuffix) ||
		strings.ContainsFunc(string(key), func(r rune) bool { return r == '%' || r >= utf8.RuneSelf })
}
