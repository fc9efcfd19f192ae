package compat

import (
	"cmp"
	"math"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"sync-agent/state/entry/lazyregexp"
	"sync-agent/watcher/filter"
)

// The remotes of a job that came from a file.
const (
	sourceRemote      = "source"
	destinationRemote = "destination"
)

// providerHosts tell a provider and, in their group, a region: the other tools
// are given only a host, and a request must be signed for its region.
var providerHosts = map[string]lazyregexp.Regexp{
	"aws":   lazyregexp.New(`^s3(?:[.-]dualstack|-external-1)?(?:[.-]([a-z]+(?:-[a-z]+)+-\d))?\.amazonaws\.com(?:\.cn)?$`),
	"cos":   lazyregexp.New(`^cos(?:-internal)?\.([\w-]+)\.(?:myqcloud\.com|tencentcos\.cn)$`),
	"oss":   lazyregexp.New(`^(?:s3\.)?oss-([\w-]+?)(?:-internal)?\.aliyuncs\.com$`),
	"obs":   lazyregexp.New(`^obs\.([\w-]+)\.myhuaweicloud\.com$`),
	"jd":    lazyregexp.New(`^s3(?:-internal)?\.([\w-]+)\.(?:jdcloud-oss|jcloudcs)\.com$`),
	"bos":   lazyregexp.New(`^s3\.([\w-]+)\.bcebos\.com$`),
	"qiniu": lazyregexp.New(`^s3[.-]([\w-]+)\.qiniucs\.com$`),
}

// endpoint is the remote at the key's address. The provider is for a host that tells none.
func (s *settings) endpoint(key, provider string, https bool) Remote {
	address := strings.TrimPrefix(s.required(key), ".")
	if !strings.Contains(address, "://") {
		scheme := "http://"
		if https {
			scheme = "https://"
		}
		address = scheme + address
	}
	parsed, err := url.Parse(address)
	if err != nil || !isPlainAddress(parsed) {
		s.refuse(key, "is not a plain address", "write HOST, https://HOST or http://HOST:PORT")
		return Remote{}
	}
	remote := Remote{Provider: provider}
	host := strings.ToLower(parsed.Host)
	for name, pattern := range providerHosts {
		if parts := pattern.FindStringSubmatch(strings.ToLower(parsed.Hostname())); parts != nil {
			remote.Provider = name
			remote.Region = cmp.Or(parts[1], "us-east-1")
		}
	}
	if remote.Provider == "oss" && remote.Region != "" && !strings.HasPrefix(host, "s3.") {
		host = "s3." + host // OSS documents this name for its S3 dialect
	}
	remote.Endpoint = parsed.Scheme + "://" + host + strings.TrimRight(parsed.Path, "/")
	return remote
}

func isPlainAddress(address *url.URL) bool {
	isWeb := address.Scheme == "http" || address.Scheme == "https"
	return isWeb && address.Hostname() != "" && address.User == nil && address.RawQuery == ""
}

func (s *settings) proxy(hostKey, portKey string) string {
	host := strings.TrimPrefix(s.text(hostKey), "http://")
	if host == "" {
		return ""
	}
	if strings.ContainsAny(host, "@/ ") {
		s.refuse(hostKey, "is not a host", "write its name or address alone")
	}
	s.number(portKey, math.MaxUint16)
	return "http://" + net.JoinHostPort(host, s.required(portKey))
}

var bucketName = lazyregexp.New(`^[A-Za-z0-9][\w.-]*$`)

// bucket is the location of a folder in the bucket that the key names.
func (s *settings) bucket(remote, key, folder string) string {
	if !bucketName.MatchString(s.required(key)) {
		s.refuseValue(key, "write the bucket's name alone")
	}
	return location(remote, s.text(key), folder)
}

func location(remote, bucket, folder string) string {
	return strings.TrimSuffix(remote+"://"+bucket+"/"+strings.Trim(folder, "/"), "/")
}

// narrowTo takes a key prefix, which need not end at a slash, and returns the folder that holds its keys.
func (j *Job) narrowTo(prefix string) (folder string) {
	cut := strings.LastIndexByte(prefix, '/') + 1
	if start := prefix[cut:]; start != "" {
		j.Includes = []string{"/" + filter.Literal(start) + "*"}
	}
	return strings.TrimPrefix(prefix[:cut], "/")
}

// fromDisk sets the source as a Java program sees it: with links followed, and maybe a single file.
// These tools move data in, and their users empty the folder afterwards, so what leaves it must stay part of a restore.
func (j *Job) fromDisk(path string) {
	j.Source = path
	j.Symlinks = "follow"
	j.Deletes = "archive"
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		j.pickFile(filepath.Dir(path), filepath.Base(path))
	}
}

// pickFile makes the source one file, and spares the job the folders beside it.
func (j *Job) pickFile(folder, name string) {
	j.Source = folder
	j.Includes = []string{"/" + filter.Literal(name)}
	j.Excludes = []string{"/*/"}
}

func overwrite(replace bool) string {
	if replace {
		return "always"
	}
	return "never"
}
