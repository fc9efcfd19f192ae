package store

import (
	"strings"
	"unicode/utf8"

	"sync-agent/state/entry"
)

// LinkSuffix ends the key of a symbolic link, as rclone has it.
const LinkSuffix = ".rclonelink"

// KeyOf names the object for an entry of a file system.
func KeyOf(e *entry.Entry, naming entry.Naming) entry.Key {
	if e.Kind == entry.Link {
		return entry.Key(naming.Spell(e.Path) + LinkSuffix)
	}
	return entry.Key(naming.Spell(e.Path))
}

// MayBeShared reports whether some other path could be given this key too.
func MayBeShared(key entry.Key) bool {
	return strings.HasSuffix(string(key), LinkSuffix) ||
		strings.ContainsFunc(string(key), func(r rune) bool { return r == '%' || r >= utf8.RuneSelf })
}
