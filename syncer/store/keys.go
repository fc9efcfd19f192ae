package store

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"sync-agent/state/entry"
)

// LinkSuffix ends the key of a symbolic link, as rclone has it.
const LinkSuffix = ".rclonelink"

// Naming turns a file system's paths, which are bytes, into keys, which are UTF-8.
type Naming struct {
	charset encoding.Encoding
}

// NewNaming takes the character set of names that are not UTF-8, or "" for none.
func NewNaming(charset string) (Naming, error) {
	if charset == "" {
		return Naming{}, nil
	}
	known, err := htmlindex.Get(charset)
	if err != nil {
		return Naming{}, entry.Refusal(fmt.Sprintf("nameEncoding %q is not a known character set", charset),
			"use a name such as gbk, gb18030, big5, shift_jis, euc-kr or latin1")
	}
	return Naming{charset: known}, nil
}

func (n Naming) Key(e *entry.Entry) entry.Key {
	key := string(e.Path)
	if !utf8.ValidString(key) {
		names := strings.Split(key, "/")
		for i, name := range names {
			names[i] = n.spell(name)
		}
		key = strings.Join(names, "/")
	}
	if e.Kind == entry.Link {
		key += LinkSuffix
	}
	return entry.Key(key)
}

func (n Naming) spell(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	if n.charset != nil {
		decoded, err := n.charset.NewDecoder().String(name)
		if err == nil && !strings.ContainsAny(decoded, "/\uFFFD") {
			return decoded
		}
	}
	var spelled strings.Builder
	for name != "" {
		r, width := utf8.DecodeRuneInString(name)
		if r == utf8.RuneError && width == 1 {
			fmt.Fprintf(&spelled, "%%%02X", name[0])
		} else {
			spelled.WriteString(name[:width])
		}
		name = name[width:]
	}
	return spelled.String()
}

// MayBeShared reports whether some other path could be given this key too.
func MayBeShared(key entry.Key) bool {
	return strings.HasSuffix(string(key), LinkSuffix) ||
		strings.ContainsFunc(string(key), func(r rune) bool { return r == '%' || r >= utf8.RuneSelf })
}
