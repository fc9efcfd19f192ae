// Package localpath tells a path on this machine from text that names some other place.
//
// A mistyped remote that is taken for a relative path fills a local folder, and every
// command then reports success. So, as in scp and rsync, a colon before the first slash
// means a remote, and a folder with such a name is written ./NAME.
package localpath

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/width"

	"sync-agent/state/entry/lazyregexp"
)

// FolderCure ends the cure for text that looks like a remote.
const FolderCure = "for a local file or folder of that name, put ./ in front"

var (
	// remoteSyntax is a colon of any width in the first name, a Windows share, or a semicolon typed for a colon.
	remoteSyntax  = lazyregexp.New(`^(?:[^/]*[:：﹕︓]|\\\\|[\w-]+[;；][/／]{2})`)
	missingColon  = lazyregexp.New(`^([\w-]+)//[^/]`)
	upToSeparator = lazyregexp.New(`^[^:：﹕︓/／]*.?`)
)

// LooksRemote reports whether text must not be taken for a path. On Windows, D:\data is absolute and so is a path.
func LooksRemote(text string) bool {
	return !filepath.IsAbs(text) && remoteSyntax.MatchString(text)
}

// SchemeWithoutColon returns NAME, in lower case, for text of the form NAME//REST, and otherwise "".
// Only the caller can tell whether that is a remote's name, or a folder's with a doubled slash.
func SchemeWithoutColon(text string) string {
	match := missingColon.FindStringSubmatch(width.Fold.String(text))
	if match == nil {
		return ""
	}
	return strings.ToLower(match[1])
}

// Start is the part of a location that an error may repeat. A password may follow it.
func Start(text string) string { return upToSeparator.FindString(text) }

// Absolute resolves a relative path against baseDir, and ~/ against the user's home. An empty path stays empty.
func Absolute(path, baseDir string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	switch {
	case path == "":
		return ""
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(baseDir, path)
}
