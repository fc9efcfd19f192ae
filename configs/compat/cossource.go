package compat

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"sync-agent/state/entry/lazyregexp"
	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

func (c *cos) source(kind string) {
	for _, key := range []string{kind + ".srcFileList", kind + ".uriList"} {
		if c.in.text(key) != "" {
			c.in.refuse(key, "has no translation",
				"remove it, run agent config convert, and make the source urls:FILE with the bucket as listBase")
		}
	}
	if c.in.text("common.batchTaskPath") != "" {
		c.in.refuse("common.batchTaskPath", "names further jobs",
			"remove it, run agent config convert, and add them under jobs")
	}
	if key := kind + ".srcStorageClass"; c.in.text(key) != "" {
		c.in.refuse(key, "copies only the objects of one storage class, and the agent cannot choose by class",
			"remove it to copy every object; archived ones need --thaw")
	}
	switch kind {
	case "migrateLocal":
		c.local()
	case "migrateUrl":
		c.job.Source = "urls:" + c.in.requiredPath("migrateUrl.urllistPath")
	case "migrateBucketCopy":
		remote := c.service(kind+".srcRegion", kind+".srcEndPointSuffix")
		c.in.keys(&remote, kind+".srcSecretId", kind+".srcSecretKey")
		remote.SessionToken = c.in.secret(kind + ".srcToken")
		c.remotes[sourceRemote] = remote
		c.job.Source = c.in.bucket(sourceRemote, kind+".srcBucketName", c.in.text(kind+".srcCosPath"))
	default:
		provider := map[string]string{"migrateAws": "generic", "migrateAli": "oss", "migrateCsp": "cos"}[kind]
		https := c.in.enabled(kind+".srcHttps", c.https || kind != "migrateCsp")
		remote := c.in.endpoint(kind+".endPoint", provider, https)
		c.in.keys(&remote, kind+".accessKeyId", kind+".accessKeySecret")
		remote.Proxy = c.in.proxy(kind+".proxyHost", kind+".proxyPort")
		c.remotes[sourceRemote] = remote
		c.job.Source = c.in.bucket(sourceRemote, kind+".bucket", c.job.narrowTo(c.in.text(kind+".prefix")))
	}
}

func (c *cos) local() {
	job := c.job
	job.fromDisk(c.in.requiredPath("migrateLocal.localPath"))
	// The old program's code reads the misspelt key, and its manual gives the other.
	for _, key := range []string{"migrateLocal.excludes", "migrateLocal.exeludes"} {
		for _, path := range c.items(key) {
			c.exclude(key, c.in.absolute(key, path))
		}
	}
	job.ExcludeRegex = c.suffixes("migrateLocal.ignoreSuffix")
	job.IncludeRegex = c.suffixes("migrateLocal.includeSuffix")
	job.MinAge = c.in.number("migrateLocal.ignoreModifiedTimeLessThanSeconds", math.MaxUint32)
	job.IgnoreEmptyFiles = c.in.enabled("migrateLocal.ignoreEmptyFile", false)
	if c.in.enabled("migrateLocal.fileListMode", false) {
		job.ListBase = job.Source
		job.Source = "urls:" + c.in.requiredPath("migrateLocal.fileListPath")
	}
}

func (c *cos) items(key string) (items []string) {
	for item := range strings.SplitSeq(c.in.text(key), ";") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

// otherSeparator is the start of a second path in what should be one.
var otherSeparator = lazyregexp.New(`；|[,，、:\s]\s*(/|[A-Za-z]:/)`)

// exclude takes a literal path. One that can match nothing would leak files, so it
// must at least exist: a file may serve several localPaths, by way of -D.
func (c *cos) exclude(key, path string) {
	root := c.job.Source
	relative, inside := localfs.Under(root, path)
	if !inside {
		relative, inside = localfs.Under(localfs.RealPath(root), localfs.RealPath(path))
	}
	_, err := os.Lstat(path)
	missing := err != nil
	switch {
	case missing && otherSeparator.MatchString(string(relative)):
		c.in.refuse(key, fmt.Sprintf("has %q, which looks like several paths", path), `put a plain ";" between them`)
	case missing && !inside:
		c.in.refuse(key, fmt.Sprintf("has %q, which does not exist and is not under localPath", path),
			"write the absolute path of what is to be left out")
	case inside && relative == "":
		c.in.refuse(key, "has localPath itself", "name paths inside it")
	case inside:
		pattern := "/" + filter.Literal(string(relative))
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
			c.in.refuseValue(key, `write the names' plain endings with ";" between them, such as .tmp;.bak`)
		}
		expressions = append(expressions, regexp.QuoteMeta(suffix)+"$")
	}
	return expressions
}
