package compat

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

func (c *cos) source(kind string) {
	for _, key := range []string{kind + ".srcFileList", kind + ".uriList"} {
		if c.text(key) != "" {
			c.refuse(key, "has no translation", "remove it, run agent config convert, and make the source urls:FILE with the bucket as listBase")
		}
	}
	if c.text("common.batchTaskPath") != "" {
		c.refuse("common.batchTaskPath", "names further jobs", "remove it, run agent config convert, and add them under jobs")
	}
	switch kind {
	case "migrateLocal":
		c.local()
	case "migrateUrl":
		c.job.Source = "urls:" + c.requiredPath("migrateUrl.urllistPath")
	case "migrateBucketCopy":
		remote := c.service(kind+".srcRegion", kind+".srcEndPointSuffix")
		c.keys(&remote, kind+".srcSecretId", kind+".srcSecretKey")
		remote.SessionToken = c.secret(kind + ".srcToken")
		c.remotes[sourceRemote] = remote
		c.job.Source = c.bucket(sourceRemote, kind+".srcBucketName", c.text(kind+".srcCosPath"))
	default:
		provider := map[string]string{"migrateAws": "generic", "migrateAli": "oss", "migrateCsp": "cos"}[kind]
		remote := c.endpoint(kind+".endPoint", provider, c.enabled(kind+".srcHttps", c.https || kind != "migrateCsp"))
		c.keys(&remote, kind+".accessKeyId", kind+".accessKeySecret")
		remote.Proxy = c.proxy(kind+".proxyHost", kind+".proxyPort")
		c.remotes[sourceRemote] = remote
		c.job.Source = c.bucket(sourceRemote, kind+".bucket", c.job.narrowTo(c.text(kind+".prefix")))
	}
}

func (c *cos) local() {
	job := c.job
	job.fromDisk(c.requiredPath("migrateLocal.localPath"))
	// The old program's code reads the misspelt key, and its manual gives the other.
	for _, key := range []string{"migrateLocal.excludes", "migrateLocal.exeludes"} {
		for _, path := range c.items(key) {
			c.exclude(key, c.absolute(key, path))
		}
	}
	job.ExcludeRegex, job.IncludeRegex = c.suffixes("migrateLocal.ignoreSuffix"), c.suffixes("migrateLocal.includeSuffix")
	job.MinAge = c.number("migrateLocal.ignoreModifiedTimeLessThanSeconds", math.MaxUint32)
	job.IgnoreEmptyFiles = c.enabled("migrateLocal.ignoreEmptyFile", false)
	if c.enabled("migrateLocal.fileListMode", false) {
		job.ListBase, job.Source = job.Source, "urls:"+c.requiredPath("migrateLocal.fileListPath")
	}
}

func (c *cos) items(key string) (items []string) {
	for item := range strings.SplitSeq(c.text(key), ";") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// otherSeparator is the start of a second path in what should be one.
var otherSeparator = regexp.MustCompile(`；|[,，、:\s]\s*(/|[A-Za-z]:/)`)

// exclude takes a literal path. One that can match nothing would leak files, so it
// must at least exist: a file may serve several localPaths, by way of -D.
func (c *cos) exclude(key, path string) {
	root := c.job.Source
	inside, ok := localfs.Under(root, path)
	if !ok {
		inside, ok = localfs.Under(localfs.RealPath(root), localfs.RealPath(path))
	}
	_, missing := os.Lstat(path)
	switch {
	case missing != nil && otherSeparator.MatchString(string(inside)):
		c.refuse(key, fmt.Sprintf("has %q, which looks like several paths", path), `put a plain ";" between them`)
	case missing != nil && !ok:
		c.refuse(key, fmt.Sprintf("has %q, which does not exist and is not under localPath", path), "write the absolute path of what is to be left out")
	case ok && inside == "":
		c.refuse(key, "has localPath itself", "name paths inside it")
	case ok:
		pattern := "/" + filter.Literal(string(inside))
		if strings.HasPrefix(pattern+"/", filepath.ToSlash(root)+"/") {
			pattern = `/\` + pattern[1:] // or it would be read as an absolute path too
		}
		c.job.Excludes = append(c.job.Excludes, pattern)
	}
}

// suffixes become expressions, since a pattern such as *.tmp takes in folders too.
func (c *cos) suffixes(key string) (expressions []string) {
	for _, suffix := range c.items(key) {
		if strings.ContainsAny(suffix, `*,，；、|"' `) {
			c.refuseValue(key, `write the names' plain endings with ";" between them, such as .tmp;.bak`)
		}
		expressions = append(expressions, regexp.QuoteMeta(suffix)+"$")
	}
	return expressions
}
