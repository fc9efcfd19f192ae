package urls

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
	"sync-agent/syncer/store"
	"sync-agent/watcher/localfs"
)

// Origin is where all the lines of a list are read from.
type Origin struct {
	// Root is a directory, or REMOTE://BUCKET/PREFIX with a final slash.
	Root  string
	Local bool
}

var theWeb = Origin{}

func (o Origin) String() string {
	switch {
	case o == theWeb:
		return "the web"
	case o.Local:
		return "this machine"
	}
	return o.Root
}

// Join is the address of a path in the origin.
func (o Origin) Join(target string) string {
	if o.Local {
		return strings.TrimSuffix(filepath.ToSlash(o.Root), "/") + "/" + target
	}
	return o.Root + target
}

// Syntax is how lines are read.
type Syntax struct {
	// Base is what relative lines are relative to, and all others must lie in. It may be nil.
	Base *Origin
	// Strip is how many characters of a line are not part of its key.
	Strip int
}

// Line spells a line so that it reads back exactly.
func Line(address string, key entry.Path) string {
	field := func(text string) string {
		if text == "" || trim(text) != text {
			return strconv.QuoteToGraphic(text)
		}
		return entry.Printable(text)
	}
	return field(address) + "\t" + field(string(key))
}

// trim also drops the byte order mark that joining two files leaves in the middle.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
}

// isBlank is true of comments too. Among relative paths, "#name" is a name.
func (s Syntax) isBlank(text string) bool {
	rest, comment := strings.CutPrefix(trim(text), "#")
	return rest == "" || comment && (s.Base == nil || rest[0] == ' ')
}

var (
	webScheme    = lazyregexp.New(`^(?i)https?://`)
	bucketScheme = lazyregexp.New(`^[\w-]+://(arn:[\w:-]+:accesspoint[/:])?[\w.-]+/`)
	// credentials matches a URL up to the end of its user and password.
	credentials = lazyregexp.New(`^[^/]*//[^/]*@`)
)

func (s Syntax) parse(text string) (Origin, line, error) {
	columns, err := splitColumns(text)
	if err != nil {
		return Origin{}, line{}, err
	}
	origin, l, err := s.locate(columns[0])
	if err != nil {
		return Origin{}, line{}, err
	}
	switch {
	case len(columns) == 2:
		l.key = entry.Path(columns[1])
		l.renamed = true
	case s.Strip > 0:
		l.key, err = s.stripped(columns[0], origin)
		if err != nil {
			return Origin{}, line{}, err
		}
	}
	namesDir := origin != theWeb && entry.Path(l.target).IsDir()
	if err := checkKey(l.key, namesDir); err != nil {
		return Origin{}, line{}, err
	}
	if namesDir && !l.key.IsDir() {
		l.key += "/"
	}
	return origin, l, nil
}

// splitColumns returns an address and perhaps a key, without their quotes.
func splitColumns(text string) ([]string, error) {
	columns := strings.Split(trim(text), "\t")
	if len(columns) > 2 {
		return nil, entry.Refusal("it has more than two columns", "write a URL or a path, and then at most a tab and a key")
	}
	for i, column := range columns {
		var unquoted entry.Path
		err := unquoted.UnmarshalText([]byte(trim(column)))
		if err != nil || strings.ContainsRune(string(unquoted), 0) {
			return nil, entry.Refusal("it has a quoted text that cannot be read",
				`close the quote, write a backslash in it as \\, and put a tab before a key`)
		}
		columns[i] = string(unquoted)
	}
	return columns, nil
}

func checkKey(key entry.Path, namesDir bool) error {
	switch {
	case len(key) > store.MaxKeyBytes:
		return entry.Refusal(fmt.Sprintf("its key is longer than %d bytes", store.MaxKeyBytes), "add a tab and a shorter key")
	case webScheme.MatchString(string(key)) && strings.ContainsAny(string(key), "?@"):
		return entry.Refusal("its key is a URL, which may be signed", "put one URL on each line")
	case key.IsDir() && !namesDir:
		return entry.Refusal("its key would be empty or end in a slash", "add a tab and a key, or check listStrip")
	}
	return nil
}

// locate gives an address's line, with the key that the address has by itself.
func (s Syntax) locate(address string) (Origin, line, error) {
	if webScheme.MatchString(address) {
		u, err := parseURL(address)
		if err != nil {
			return Origin{}, line{}, err
		}
		return theWeb, line{target: address, key: entry.Path(strings.TrimPrefix(u.Path, "/"))}, nil
	}
	origin, target, err := s.locateInStore(address)
	return origin, line{target: target, key: entry.Path(target)}, err
}

// locateInStore is for an address in a bucket or on this machine.
func (s Syntax) locateInStore(address string) (origin Origin, target string, err error) {
	baseIsBucket := s.Base != nil && !s.Base.Local
	bucket := bucketScheme.FindString(address)
	// On Windows, D://a/b is a path.
	namesBucket := bucket != "" && !strings.HasPrefix(bucket, "ftp") && !filepath.IsAbs(address)
	switch {
	case namesBucket && baseIsBucket && strings.HasPrefix(address, s.Base.Root):
		return *s.Base, strings.TrimPrefix(address, s.Base.Root), nil
	case namesBucket:
		return Origin{Root: bucket}, strings.TrimPrefix(address, bucket), nil
	case baseIsBucket:
		return *s.Base, address, nil
	case s.Base != nil:
		origin = *s.Base
	case filepath.IsAbs(address):
		origin = Origin{Root: filepath.VolumeName(address) + string(filepath.Separator), Local: true}
	default:
		return Origin{}, "", entry.Refusal("it is not an http or https URL, a REMOTE://BUCKET/KEY or an absolute path",
			"mend it, put # in front of a heading, or set listBase for relative paths")
	}
	target, err = localTarget(origin.Root, address)
	return origin, target, err
}

// localTarget keeps the final slash of a directory.
func localTarget(root, address string) (string, error) {
	abs := filepath.Clean(address)
	if !filepath.IsAbs(abs) {
		abs = filepath.Join(root, address)
	}
	target, inside := localfs.Under(root, abs)
	if !inside {
		return "", entry.Refusal("it leads out of listBase", "write a path inside "+root)
	}
	if entry.Path(filepath.ToSlash(address)).IsDir() && target != entry.Root {
		target += "/"
	}
	return string(target), nil
}

// stripped never leaves a query or a password in the key.
func (s Syntax) stripped(address string, origin Origin) (entry.Path, error) {
	if origin != theWeb {
		return entry.Path(address[offsetOfChar(address, s.Strip):]), nil
	}
	if query := strings.IndexAny(address, "?#"); query >= 0 {
		address = address[:query]
	}
	cut := offsetOfChar(address, s.Strip)
	key, err := url.PathUnescape(address[cut:])
	if err != nil || cut < len(credentials.FindString(address)) {
		return "", entry.Refusal("listStrip would leave a part of its password or of a %XX in the key", "raise listStrip")
	}
	return entry.Path(key), nil
}

// offsetOfChar is where the text goes on after that many characters.
func offsetOfChar(text string, chars int) int {
	for offset := range text {
		if chars == 0 {
			return offset
		}
		chars--
	}
	return len(text)
}

// parseURL drops the parser's error, which quotes the URL.
func parseURL(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return nil, entry.Refusal("it is not a valid URL", "check the host and the port, and write a percent sign as %25")
	}
	secondURL := strings.Contains(u.Path, " http://") || strings.Contains(u.Path, " https://")
	if secondURL || strings.Contains(u.RawQuery+u.Fragment, " ") {
		return nil, entry.Refusal("it goes on after the URL",
			"put a tab before a key and one URL on each line, and write a space as %20")
	}
	return u, nil
}

// redacted is a URL without the parts that may be secrets.
func redacted(u *url.URL) string { return u.Scheme + "://" + u.Host + u.EscapedPath() }
