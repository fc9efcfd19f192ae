package compat

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"sync-agent/state/entry"
)

// end is a --src or a --dest.
type end struct {
	flag     string
	location string // in our words
	// theirs and ours are how the two programs start a path at this end.
	theirs, ours string
	// ossHDFS is the address, if it is one that only JindoSDK can reach.
	ossHDFS    string
	ossRoot    bool
	encryption string
}

// hadoopURL has the groups scheme, key, secret, authority and path. Hadoop's paths are not escaped, as a URL's are.
var hadoopURL = regexp.MustCompile(`(?s)^([A-Za-z][A-Za-z0-9]+)://(?:([^:/@]*):([^@]*)@)?([^/]*)(.*)$`)

var fileScheme = regexp.MustCompile(`^(?i:file):(//)?`)

func localPath(text string) string { return fileScheme.ReplaceAllString(text, "") }

func (d *distcp) ends() {
	job := d.job
	source := d.end("--src", d.Src[0])
	if job.Source = source.location; source.ours == "" {
		job.fromDisk(source.location)
	}
	all := []end{source}
	for i, text := range d.Dest {
		destination := d.end("--dest", text)
		if all = append(all, destination); i > 0 && destination.encryption != job.ServerSideEncryption {
			d.refuse("--dest", "names places that differ in their encryption", "run one command for each")
		}
		job.Destination, job.ServerSideEncryption = append(job.Destination, destination.location), destination.encryption
	}
	d.refuseOSSHDFS(all)
	for _, end := range all {
		if end.ossRoot && len(job.Excludes) == 0 {
			job.Excludes = []string{"/" + blockStore + "/"}
		}
	}
	job.ExcludeRegex = d.expressions("--filters", d.Filters, "", source)
	job.IncludeRegex = d.expressions("--srcPrefixesFile", d.SrcPrefixesFile, "(?:/.*)?", source)
}

// blockStore is where OSS-HDFS keeps a bucket's blocks.
const blockStore = ".dlsdata"

func (d *distcp) end(flag, text string) end {
	const defaultKey = "fs.defaultFS"
	if home := d.text(defaultKey); !hadoopURL.MatchString(text) && !fileScheme.MatchString(text) && home != "" && !fileScheme.MatchString(home) {
		if !hadoopURL.MatchString(home) || strings.HasPrefix(home, "hdfs:") {
			d.refuse(flag, "has no scheme, so by "+defaultKey+" it is on HDFS", "write file:///PATH for a directory of this machine, such as a mount of HDFS")
		}
		text = strings.TrimSuffix(home, "/") + "/" + strings.TrimPrefix(text, "/")
	}
	parts := hadoopURL.FindStringSubmatch(text)
	if parts == nil || fileScheme.MatchString(text) {
		if localPath(text) == "" {
			d.refuse(flag, "is empty", "name a directory or a bucket")
		}
		return end{flag: flag, location: filepath.Clean(d.absolute(flag, localPath(text))), theirs: fileScheme.FindString(text)}
	}
	scheme, authority, folder := strings.ToLower(parts[1]), parts[4], parts[5]
	provider, known := hadoopSchemes[scheme]
	if !known {
		d.refuse(flag, "is on "+scheme+"://, which the agent does not speak", "mount it, and pass the mount's directory as file:///PATH")
		return end{}
	}
	bucket, host := splitAuthority(authority, provider)
	if !bucketName.MatchString(bucket) {
		d.refuse(flag, "names no bucket", "write "+scheme+"://BUCKET.ENDPOINT/PATH")
	}
	if provider == "oss" && strings.Contains(folder+"/", "/"+blockStore+"/") {
		d.refuse(flag, "lies in "+blockStore+"/, the blocks of OSS-HDFS: a copy of them is no backup, and a write destroys the bucket", "reach the files through jindo-fuse")
	}
	fs := d.filesystem(scheme, bucket)
	remote := fs.remote(flag, host, provider)
	if parts[2] == "" {
		fs.credentials(&remote)
	} else {
		remote.AccessKeyID, remote.SecretAccessKey = Secret{parts[2], "the key in " + flag}, Secret{parts[3], "the secret in " + flag}
	}
	name := d.declare(cmp.Or(provider, "s3"), remote)
	e := end{
		flag: flag, location: location(name, bucket, folder), theirs: scheme + "://" + authority, ours: location(name, bucket, ""),
		ossRoot: provider == "oss" && strings.Trim(folder, "/") == "",
	}
	if strings.Contains(remote.Endpoint, ".oss-dls.") {
		_, host, _ := strings.Cut(remote.Endpoint, "://")
		e.ossHDFS = "oss://" + bucket + "." + host + "/" + strings.Trim(folder, "/")
	}
	if flag == "--dest" {
		e.encryption = fs.encryption()
	}
	return e
}

// splitAuthority reads BUCKET.ENDPOINT. Only on S3 and OBS may a bucket's own name have dots.
func splitAuthority(authority, provider string) (bucket, host string) {
	for i, c := range authority {
		if c != '.' {
			continue
		}
		for _, pattern := range providerHosts {
			if provider == "oss" || provider == "cos" || pattern.MatchString(authority[i+1:]) {
				return authority[:i], authority[i+1:]
			}
		}
	}
	return authority, ""
}

// declare gives ends on the same service one remote, so that --endpoint moves them together.
func (d *distcp) declare(provider string, remote Remote) (name string) {
	for n := 1; ; n++ {
		if name = provider; n > 1 {
			name = fmt.Sprintf("%s_%d", provider, n)
		}
		if other, taken := d.remotes[name]; !taken || other == remote {
			d.remotes[name] = remote
			return name
		}
	}
}

// respell makes an expression that starts as the old program's paths do fit ours.
func (e end) respell(expression string) string {
	for _, start := range []string{e.theirs, regexp.QuoteMeta(e.theirs)} {
		if rest, ok := strings.CutPrefix(expression, start); ok && start != "" {
			return regexp.QuoteMeta(e.ours) + rest
		}
	}
	return localPath(expression)
}

func (d *distcp) refuseOSSHDFS(ends []end) {
	var mounts []string
	again := "agent distcp"
	for i, end := range ends {
		place := end.theirs + strings.TrimPrefix(end.location, end.ours)
		if end.ossHDFS != "" {
			dir := fmt.Sprintf("/mnt/oss-hdfs-%d", i+1)
			place, mounts = "file://"+dir, append(mounts, "jindo-fuse "+dir+" -ouri="+shellWord(end.ossHDFS))
		}
		again += " " + end.flag + " " + shellWord(place)
	}
	if len(mounts) > 0 {
		d.err = cmp.Or(d.err, entry.Refusal("OSS-HDFS does not speak S3, and a copy of its blocks in "+blockStore+"/ would be no backup",
			"mount it, and copy through the mount with your other options: "+strings.Join(append(mounts, again), " && ")))
	}
}

var plainWord = regexp.MustCompile(`^[\w./:=-]+$`)

// shellWord keeps a name one word in a command that is to be pasted.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
