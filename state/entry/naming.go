package entry

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

// Naming spells a file system's paths, which are bytes, in UTF-8, as keys must be.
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
		return Naming{}, Refusal(fmt.Sprintf("nameEncoding %q is not a known character set", charset),
			"use a name such as gbk, gb18030, big5, shift_jis, euc-kr or latin1")
	}
	return Naming{charset: known}, nil
}

// Spell decodes each name that is not UTF-8, or else writes its bad bytes as %XX.
func (n Naming) Spell(path Path) Path {
	if utf8.ValidString(string(path)) {
		return path
	}
	names := strings.Split(string(path), "/")
	for i, name := range names {
		names[i] = ReplaceBadBytes(name, func(b byte) string { return fmt.Sprintf("%%%02X", b) })
		if n.charset != nil && names[i] != name {
			if decoded, err := n.charset.NewDecoder().String(name); err == nil && !strings.ContainsAny(decoded, "/\uFFFD") {
				names[i] = decoded
			}
		}
	}
	return Path(strings.Join(names, "/"))
}

// LinkSuffix ends the key of a symbolic link, as rclone has it.
const LinkSuffix = ".rclonelink"

// Key names the object for an entry of a file system.
func (n Naming) Key(e *Entry) Key {
	if e.Kind == Link {
		return Key(n.Spell(e.Path) + LinkSuffix)
	}
	return Key(n.Spell(e.Path))
}

// ReplaceBadBytes replaces each byte that is not part of a UTF-8 character.
func ReplaceBadBytes(text string, with func(byte) string) string {
	var replaced strings.Builder
	for text != "" {
		r, width := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && width == 1 {
			replaced.WriteString(with(text[0]))
		} else {
			replaced.WriteString(text[:width])
		}
		text = text[width:]
	}
	return replaced.String()
}
