// Package keytree makes a tree of a bucket's keys, which need not form one.
//
// A name that a file can have stays as it is. Any other gets a substitute, by the one rule in
// rule.go, which restores and views share. Survey applies it to a whole listing, and also finds
// the objects by which other tools mark folders. Nested does as much of that as a copy needs
// that goes to a server on a file system.
package keytree

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
	"sync-agent/syncer/store"
)

const (
	MaxNameBytes = 255
	// A name that is too long keeps this much of its start and of its extension, around a digest.
	keptBytes      = 200
	extensionBytes = 16
	digestBytes    = 16
	digestMark     = "%~"
)

// Role is why a name needs a substitute. It is also how the substitute ends.
type Role string

const (
	// Unfit is for a name that no file can have.
	Unfit Role = ""
	// BesideFolder is for a file whose name a folder has.
	BesideFolder Role = "%file"
	// Link is for a link whose name, less the link suffix, is unfit or is another's.
	Link Role = "%link"
)

// Fits reports whether a file can have the name on this system.
func Fits(name string) bool { return len(name) <= MaxNameBytes && fitsButForLength(name) }

func fitsButForLength(name string) bool {
	return name != "." && !strings.ContainsAny(name, forbiddenBytes) && filepath.IsLocal(name)
}

const forbiddenBytes = "\x00/" + string(filepath.Separator)

// Substitute gives a name that fits, and that neither another name's substitute nor any key of the folder has.
// Has is asked about the folder's keys by their last names, a subfolder's with its slash.
func Substitute(name string, role Role, has func(name string) (bool, error)) (string, error) {
	for padded := escape(name) + string(role); ; padded += "%" {
		substitute := shorten(padded, path.Ext(name))
		if taken, err := isTaken(substitute, has); !taken {
			return substitute, err
		}
	}
}

// LinkLacksName reports whether a link cannot have its key's last name less the suffix. Has is as for Substitute.
func LinkLacksName(keyName string, has func(name string) (bool, error)) (bool, error) {
	name := strings.TrimSuffix(keyName, entry.LinkSuffix)
	if !Fits(name) {
		return true, nil
	}
	return isTaken(name, func(other string) (bool, error) {
		if other == keyName {
			return false, nil
		}
		return has(other)
	})
}

// isTaken reports whether a key of the folder may give that name to a file, a link or a folder.
func isTaken(name string, has func(name string) (bool, error)) (bool, error) {
	for _, suffix := range []string{"", "/", entry.LinkSuffix, store.HadoopFolderSuffix} {
		if found, err := has(name + suffix); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// escape leaves a percent sign only before two hex digits, or alone for the empty name.
func escape(name string) string {
	if name == "" {
		return "%"
	}
	escaped := percentEncode(name, func(b byte) bool { return b == '%' || strings.IndexByte(forbiddenBytes, b) >= 0 })
	if fitsButForLength(escaped) {
		return escaped
	}
	return percentEncode(name, func(b byte) bool { return b < utf8.RuneSelf })
}

func percentEncode(text string, needsIt func(byte) bool) string {
	var encoded strings.Builder
	for _, b := range []byte(text) {
		if needsIt(b) {
			fmt.Fprintf(&encoded, "%%%02X", b)
		} else {
			encoded.WriteByte(b)
		}
	}
	return encoded.String()
}

// shorten cuts a name that is too long between two characters, and outside any escape.
func shorten(name, extension string) string {
	if len(name) <= MaxNameBytes {
		return name
	}
	end := keptBytes
	for end > keptBytes-utf8.UTFMax && !utf8.RuneStart(name[end]) {
		end--
	}
	if escapeAt := strings.LastIndexByte(name[:end], '%'); escapeAt > end-len("%00") {
		end = escapeAt
	}
	if len(extension) > extensionBytes || escape(extension) != extension {
		extension = ""
	}
	digest := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s%s%x%s", name[:end], digestMark, digest[:digestBytes], extension)
}

var roleAndPadding = lazyregexp.New(`%*(` + string(BesideFolder) + `|` + string(Link) + `)?%*$`)

// Original reads a substitute back. Of a shortened one it gives only the start, and whole is false.
// A key may have such a name too, and then it is that key's.
func Original(substitute string) (name string, whole, ok bool) {
	if !strings.Contains(substitute, "%") {
		return "", false, false
	}
	escaped, _, isShortened := strings.Cut(substitute, digestMark)
	ending := roleAndPadding.FindString(escaped)
	name, err := url.PathUnescape(strings.TrimSuffix(escaped, ending))
	hasRole := strings.Trim(ending, "%") != ""
	return name, !isShortened, err == nil && (isShortened || hasRole || !Fits(name))
}
