package collision

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"sync-agent/configs"
	"sync-agent/watcher/localfs"
)

// place is a destination in one spelling, without its server.
type place struct {
	bucket string // empty for a directory
	path   string // empty, or ending in a slash
}

func placeOf(destination configs.Location) place {
	if destination.Kind == configs.Bucket {
		return place{bucket: destination.Bucket, path: destination.Prefix}
	}
	if destination.Kind == configs.HDFS {
		return place{path: strings.TrimSuffix(destination.InHDFS().String(), "/") + "/"}
	}
	path := filepath.ToSlash(resolveLinks(destination.Path))
	return place{path: strings.TrimSuffix(path, "/") + "/"}
}

func (p place) contains(other place) bool {
	return p.bucket == other.bucket && strings.HasPrefix(other.path, p.path)
}

// maxLinks ends a loop of symbolic links.
const maxLinks = 40

// resolveLinks also follows a link to a folder that does not exist yet, since another job may create it.
func resolveLinks(path string) string {
	for range maxLinks {
		path = localfs.RealPath(path)
		followed, found := followDanglingLink(path)
		if !found {
			break
		}
		path = followed
	}
	return path
}

func followDanglingLink(path string) (followed string, found bool) {
	for link := path; link != filepath.Dir(link); link = filepath.Dir(link) {
		target, err := os.Readlink(link)
		if err != nil {
			continue
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(link), target)
		}
		return filepath.Join(target, strings.TrimPrefix(path, link)), true
	}
	return "", false
}

// serverOf gives the addresses that are known to reach the same buckets one name.
func serverOf(endpoint string) string {
	address, err := url.Parse(endpoint)
	if err != nil {
		return endpoint
	}
	host := strings.TrimSuffix(address.Hostname(), ".")
	switch {
	case host == "127.0.0.1", host == "::1":
		host = "localhost"
	case strings.HasSuffix(host, ".amazonaws.com") && strings.HasPrefix(host, "s3"):
		host = "s3.amazonaws.com" // a bucket's name is the same in every region
	case strings.HasSuffix(host, ".aliyuncs.com"), strings.HasSuffix(host, ".jdcloud-oss.com"):
		host = strings.Replace(host, "-internal.", ".", 1)
	}
	return net.JoinHostPort(host, cmp.Or(address.Port(), "default")) + address.Path
}
