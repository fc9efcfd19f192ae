package configs

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sync-agent/configs/hadoop"
	"sync-agent/configs/localpath"
	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
	"sync-agent/syncer/store/hdfs"
	"sync-agent/syncer/store/s3"
)

type LocationKind uint8

const (
	Directory LocationKind = iota
	Bucket
	// List is a file of URLs or local paths.
	List
	HDFS
)

// Location is a source or a destination.
type Location struct {
	Kind LocationKind
	Path string // of a Directory or a List, or in HDFS

	Cluster   *hdfs.Cluster
	authority string // of HDFS, as it was written

	RemoteName string
	Remote     s3.Remote
	Bucket     string
	Prefix     string // empty, or ending in a slash
}

const listScheme = "urls:"

var (
	remoteName = lazyregexp.New(`^[\w-]+$`)
	remoteURL  = lazyregexp.New(`(?s)^([\w-]+)://(.*)$`)
	bucketName = lazyregexp.New(`^[A-Za-z0-9][\w.-]*$`)
	// tenantBucket is Ceph's name for another tenant's bucket. Digits alone would be a host's port.
	tenantBucket = lazyregexp.New(`^\w*:[0-9.-]*[a-z][a-z0-9_.-]*$`)
	// keysAndHost is a login before a host. A secret key may have a slash in it.
	keysAndHost = lazyregexp.New(`^(?:[A-Z0-9]{16,}|GK[0-9a-f]{24}):.*@`)
)

func (l Location) String() string {
	switch l.Kind {
	case Bucket:
		return l.RemoteName + "://" + l.Bucket + "/" + l.Prefix
	case HDFS:
		return hdfs.Scheme + "://" + l.authority + l.Path
	case List:
		return listScheme + l.Path
	default:
		return l.Path
	}
}

func checkRemoteName(name string) error {
	if !remoteName.MatchString(name) {
		return entry.Refusal(fmt.Sprintf("%.64q cannot name a remote", name), "use letters, digits, - and _")
	}
	return nil
}

// CheckLocalPath refuses an argument that must be a path on this machine, and looks like a remote.
func CheckLocalPath(argument, text string) error {
	if localpath.LooksRemote(text) {
		return notLocal(argument, text)
	}
	return nil
}

func notLocal(what, text string) error {
	cause := fmt.Sprintf("%s starts with %.64q, like a remote", what, localpath.Start(text))
	return entry.Refusal(cause, "name a path on this machine; "+localpath.FolderCure)
}

// cutRemote splits REMOTE://REST. A remote wins over what else its name could mean: urls, or a drive on Windows.
func (r *resolver) cutRemote(text string) (name, rest string, ok bool) {
	match := remoteURL.FindStringSubmatch(text)
	if match == nil {
		return "", "", false
	}
	name = strings.ToLower(match[1])
	return name, match[2], r.isRemote(name)
}

// absoluteLocation makes the path of a directory or a list absolute. It leaves all that looks like a remote to locate.
func (r *resolver) absoluteLocation(text, baseDir string) string {
	if _, _, ok := r.cutRemote(text); ok {
		return text
	}
	path, isList := strings.CutPrefix(text, listScheme)
	switch {
	case localpath.LooksRemote(path), r.isRemote(localpath.SchemeWithoutColon(path)), localpath.SchemeWithoutColon(path) == hdfs.Scheme:
		return text
	case isList:
		return listScheme + localpath.Absolute(path, baseDir)
	}
	return localpath.Absolute(path, baseDir)
}

// locate reads a result of absoluteLocation. It leaves Remote empty.
func (r *resolver) locate(text string) (Location, error) {
	if name, rest, ok := r.cutRemote(text); ok {
		return locateBucket(name, rest)
	}
	if authority, folder, ok := hadoop.CutHDFS(text); ok {
		return r.locateHDFS(authority, folder)
	}
	path, isList := strings.CutPrefix(text, listScheme)
	switch {
	case isList && path == "":
		return Location{}, entry.Refusal(listScheme+" names no list", "write "+listScheme+"FILE")
	case isList && !filepath.IsAbs(path):
		return Location{}, notLocal("the list's file", path)
	case isList:
		return Location{Kind: List, Path: path}, nil
	case filepath.IsAbs(path):
		return Location{Kind: Directory, Path: path}, nil
	}
	return Location{}, r.unknownLocation(text)
}

func locateBucket(remote, rest string) (Location, error) {
	if startsWithARN(rest) {
		return locateAccessPoint(remote, rest)
	}
	bucket, prefix, _ := strings.Cut(rest, "/")
	hasTenant := tenantBucket.MatchString(bucket) && !keysAndHost.MatchString(rest)
	if !bucketName.MatchString(bucket) && !hasTenant {
		// The rest is not repeated, since people put keys in front of the bucket.
		cause := fmt.Sprintf("the location that starts with %q names no bucket", remote+":")
		return Location{}, entry.Refusal(cause, "write "+remote+"://BUCKET/PREFIX; "+localpath.FolderCure)
	}
	return Location{Kind: Bucket, RemoteName: remote, Bucket: bucket, Prefix: folderPrefix(prefix)}, nil
}

// folderPrefix is empty, or ends in a slash.
func folderPrefix(typed string) string {
	prefix := strings.Trim(typed, "/")
	if prefix == "" {
		return ""
	}
	return prefix + "/"
}

// unknownLocation explains text that looks like a remote, and is none that can be used.
func (r *resolver) unknownLocation(text string) error {
	start := localpath.Start(text)
	name, _, _ := r.cutRemote(text)
	cause := fmt.Sprintf("there is no remote named %.64q", name)
	var cure string
	switch name {
	case "":
		if startsWithARN(text) {
			return entry.Refusal("an ARN is no location by itself", "write s3:// before that of an access point")
		}
		cause = fmt.Sprintf("the location that starts with %.64q looks like a remote, but is not REMOTE://BUCKET/PREFIX", start)
		cure = "write a bucket in that form, with a plain colon and slashes, or mount another server's folder and name the mount"
	case "http", "https":
		cure = "write s3://BUCKET/PREFIX and pass the server with --endpoint, or list URLs in a file and write urls:FILE"
	case "webhdfs", "swebhdfs", "viewfs":
		cure = "write hdfs://NAMENODE[:PORT]/PATH, with the RPC address of the NameNode that has the path"
	case "file":
		cure = "write the path without file://"
	default:
		known := slices.Concat(r.declared, []string{"s3"}, s3.ProviderNames())
		cure = "declare it under remotes, or use one of " + strings.Join(known, ", ")
	}
	return entry.Refusal(cause, cure+"; "+localpath.FolderCure)
}

// withRemote fills in the remote of a bucket, for a job that writes to destination. Flags such as
// --endpoint are for the destination's remote, and for another only if the destination has none.
func (r *resolver) withRemote(location, destination Location) (Location, error) {
	if location.Kind != Bucket {
		return location, nil
	}
	withOverrides := destination.Kind != Bucket || destination.RemoteName == location.RemoteName
	remote, err := r.remote(remoteUse{name: location.RemoteName, withOverrides: withOverrides})
	if err != nil {
		return Location{}, err
	}
	if (remote.AccessKeyID == "") != (remote.SecretAccessKey == "") {
		cause := fmt.Sprintf("the remote %q has only one of accessKeyId and secretAccessKey", location.RemoteName)
		return Location{}, entry.Refusal(cause, "set both, or neither")
	}
	location.Remote = remote
	return location, nil
}

// LocateListed reads a place that a job's list refers to. Flags such as --endpoint apply to it as they would to a source.
func (c *Config) LocateListed(job *Job, text string) (Location, error) {
	location, err := c.resolver.locate(text)
	if err != nil {
		return Location{}, err
	}
	if location.Kind == List || location.Kind == HDFS {
		return Location{}, entry.Refusal("a list cannot have another list, or HDFS, for its base", "name a directory or REMOTE://BUCKET/PREFIX")
	}
	return c.resolver.withRemote(location, job.To)
}
