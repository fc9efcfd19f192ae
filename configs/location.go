package configs

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/store/s3"
)

type LocationKind uint8

const (
	Directory LocationKind = iota
	Bucket
	// List is a file of URLs or local paths.
	List
)

// Location is a source or a destination.
type Location struct {
	Kind LocationKind
	Path string // of a Directory or a List

	RemoteName string
	Remote     s3.Remote
	Bucket     string
	Prefix     string // empty, or ending in a slash
}

const listScheme = "urls:"

var (
	remoteName = regexp.MustCompile(`^[\w-]+$`)
	// Two characters at least, so that a drive letter is none.
	scheme     = regexp.MustCompile(`^[\w-]{2,}:`)
	bucketName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)
)

func (l Location) String() string {
	switch l.Kind {
	case Bucket:
		return l.RemoteName + "://" + l.Bucket + "/" + l.Prefix
	case List:
		return listScheme + l.Path
	default:
		return l.Path
	}
}

func absoluteLocation(text, baseDir string) string {
	if list, ok := strings.CutPrefix(text, listScheme); ok {
		return listScheme + absolute(list, baseDir)
	}
	if scheme.MatchString(text) {
		return text
	}
	return absolute(text, baseDir)
}

// locate reads a location whose path, if it has one, is absolute.
func (c *Config) locate(text string) (Location, error) {
	if list, ok := strings.CutPrefix(text, listScheme); ok {
		return Location{Kind: List, Path: list}, nil
	}
	if !scheme.MatchString(text) {
		return Location{Kind: Directory, Path: text}, nil
	}
	name, rest, _ := strings.Cut(text, ":")
	location := Location{Kind: Bucket, RemoteName: strings.ToLower(name)}
	var err error
	if location.Remote, err = c.remote(location.RemoteName); err != nil {
		return location, err
	}
	rest, slashes := strings.CutPrefix(rest, "//")
	location.Bucket, location.Prefix, _ = strings.Cut(rest, "/")
	if !slashes || !bucketName.MatchString(location.Bucket) {
		// The text is not repeated: people do put keys in front of the bucket.
		return location, entry.Refusal(fmt.Sprintf("the location that starts with %q names no bucket", name+":"),
			"write "+name+"://BUCKET/PREFIX, or ./ in front of a folder's name")
	}
	if location.Prefix = strings.Trim(location.Prefix, "/"); location.Prefix != "" {
		location.Prefix += "/"
	}
	return location, nil
}

// remote finds a declared remote, or makes one of a provider's name.
func (c *Config) remote(name string) (s3.Remote, error) {
	remote, declared := c.remotes[name]
	if _, isProvider := s3.LookupProvider(name); isProvider {
		remote.Provider = cmp.Or(remote.Provider, name)
	} else if !declared && name != "s3" {
		cure := "declare it under remotes, or use one of " + strings.Join(slices.Concat(slices.Sorted(maps.Keys(c.remotes)), []string{"s3"}, s3.ProviderNames()), ", ")
		if name == "http" || name == "https" {
			cure = "write s3://BUCKET/PREFIX and pass the server with --endpoint, or list URLs in a file and write urls:FILE"
		}
		return s3.Remote{}, entry.Refusal(fmt.Sprintf("there is no remote named %q", name), cure)
	}
	return s3.Remote(remote), nil
}

// override applies --endpoint and the like, and checks the result.
func (c *Config) override(location *Location, layers ...layer) error {
	if location.Kind != Bucket {
		return nil
	}
	remote := Remote(location.Remote)
	if err := decode(&remote, layers...); err != nil {
		return err
	}
	if (remote.AccessKeyID == "") != (remote.SecretAccessKey == "") {
		return entry.Refusal(fmt.Sprintf("the remote %q has only one of accessKeyId and secretAccessKey", location.RemoteName), "set both, or neither")
	}
	remote.Provider = strings.ToLower(remote.Provider)
	location.Remote = s3.Remote(remote)
	return nil
}
