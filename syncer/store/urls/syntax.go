package urls

import (
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"sync-agent/state/entry"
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
	webScheme    = regexp.MustCompile(`^(?i)https?://`)
	bucketScheme = regexp.MustCompile(`^[\w-]+://[\w.-]+/`)
	// credentials matches a URL up to the end of its user and password.
	credentials = regexp.MustCompile(`^[^/]*//[^/]*@`)
)

func (s Syntax) parse(text string) (origin Origin, l line, err error) {
	fields := strings.Split(trim(text), "\t")
	if len(fields) > 2 {
		return origin, l, entry.Refusal("it has more than two columns", "write a URL or a path, and then at most a tab and a key")
	}
	for i := range fields {
		var field entry.Path
		if err := field.UnmarshalText([]byte(trim(fields[i]))); err != nil || strings.ContainsRune(string(field), 0) {
			return origin, l, entry.Refusal("it has a quoted text that cannot be read", `close the quote, write a backslash in it as \\, and put a tab before a key`)
		}
		fields[i] = string(field)
	}
	var key string
	if origin, l.target, key, err = s.locate(fields[0]); err != nil {
		return origin, l, err
	}
	if len(fields) == 2 {
		key, l.renamed = fields[1], true
	} else if s.Strip > 0 {
		if key, err = s.stripped(fields[0], origin); err != nil {
			return origin, l, err
		}
	}
	l.key = entry.Path(key)
	switch isDir := origin != theWeb && entry.Path(l.target).IsDir(); {
	case len(key) > store.MaxKeyBytes:
		err = entry.Refusal(fmt.Sprintf("its key is longer than %d bytes", store.MaxKeyBytes), "add a tab and a shorter key")
	case webScheme.MatchString(key) && strings.ContainsAny(key, "?@"):
		err = entry.Refusal("its key is a URL, which may be signed", "put one URL on each line")
	case isDir && !l.key.IsDir():
		l.key += "/"
	case !isDir && l.key.IsDir():
		err = entry.Refusal("its key would be empty or end in a slash", "add a tab and a key, or check listStrip")
	}
	return origin, l, err
}

// locate also gives the key that the address has by itself.
func (s Syntax) locate(address string) (origin Origin, target, key string, err error) {
	bucket := bucketScheme.FindString(address)
	switch {
	case webScheme.MatchString(address):
		u, err := parseURL(address)
		if err != nil {
			return theWeb, "", "", err
		}
		return theWeb, address, strings.TrimPrefix(u.Path, "/"), nil
	case bucket != "" && !strings.HasPrefix(bucket, "ftp") && !filepath.IsAbs(address): // D://a/b is a path on Windows
		if origin = (Origin{Root: bucket}); s.Base != nil && !s.Base.Local && strings.HasPrefix(address, s.Base.Root) {
			origin = *s.Base
		}
		target = strings.TrimPrefix(address, origin.Root)
		return origin, target, target, nil
	case s.Base != nil && !s.Base.Local:
		return *s.Base, address, address, nil
	case s.Base != nil:
		origin = *s.Base
	case filepath.IsAbs(address):
		origin = Origin{Root: filepath.VolumeName(address) + string(filepath.Separator), Local: true}
	default:
		return origin, "", "", entry.Refusal("it is not an http or https URL, a REMOTE://BUCKET/KEY or an absolute path",
			"mend it, put # in front of a heading, or set listBase for relative paths")
	}
	target, err = localTarget(origin.Root, address)
	return origin, target, target, err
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
	if dir, _ := path.Split(filepath.ToSlash(address)); len(dir) == len(address) && target != entry.Root {
		target += "/"
	}
	return string(target), nil
}

// stripped never leaves a query or a password in the key.
func (s Syntax) stripped(address string, origin Origin) (string, error) {
	if origin == theWeb {
		address = address[:strings.IndexAny(address+"?", "?#")]
	}
	cut, count := len(address), 0
	for i := range address {
		if count++; count > s.Strip {
			cut = i
			break
		}
	}
	if origin != theWeb {
		return address[cut:], nil
	}
	key, err := url.PathUnescape(address[cut:])
	if err != nil || cut < len(credentials.FindString(address)) {
		return "", entry.Refusal("listStrip would leave a part of its password or of a %XX in the key", "raise listStrip")
	}
	return key, nil
}

// parseURL drops the parser's error, which quotes the URL.
func parseURL(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Hostname() == "":
		return nil, entry.Refusal("it is not a valid URL", "check the host and the port, and write a percent sign as %25")
	case strings.Contains(u.RawQuery+u.Fragment, " "), strings.Contains(u.Path, " http://"), strings.Contains(u.Path, " https://"):
		return nil, entry.Refusal("it goes on after the URL", "put a tab before a key and one URL on each line, and write a space as %20")
	}
	return u, nil
}

// shown is a URL without the parts that may be secrets.
func shown(u *url.URL) string { return u.Scheme + "://" + u.Host + u.EscapedPath() }
