package entry

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Answer is a yes or no that may not be known yet. The values are stored in the state.
type Answer uint8

const (
	Unknown Answer = iota
	No
	Yes
)

func AnswerOf(yes bool) Answer {
	if yes {
		return Yes
	}
	return No
}

// Folding says which different names a destination takes for one.
type Folding struct {
	Case    Answer // "a" and "A"
	Unicode Answer // the composed and the decomposed form of "é"
}

// Any reports whether the destination is known to fold names at all.
func (f Folding) Any() bool { return f.Case == Yes || f.Unicode == Yes }

// Fold gives one spelling to all the keys that the destination takes for one.
// File systems differ in their tables of letters, so it folds as much as any does.
func (f Folding) Fold(key Key) Key {
	text := string(key)
	if isASCII(text) {
		if f.Case == Yes {
			return Key(strings.ToLower(text))
		}
		return key
	}
	if f.Unicode == Yes {
		text = norm.NFD.String(text)
	}
	if f.Case == Yes {
		// Upper case first, since FAT and NTFS take the dotless "ı" for "I".
		text = cases.Fold().String(strings.ToUpper(text))
	}
	if f.Unicode == Yes {
		text = norm.NFC.String(text)
	}
	return Key(text)
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}
