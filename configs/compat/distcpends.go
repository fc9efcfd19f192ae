package compat

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"sync-agent/configs/hadoop"
	"sync-agent/configs/localpath"
	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
)

// end is a --src or a --dest.
type end struct {
	flag     string
	location string // as our own config writes it
	// hadoopRoot and ourRoot are how the two programs start a path at this end. A directory has no ourRoot.
	hadoopRoot, ourRoot string
	isHDFS              bool
	// ossHDFS is the address, if it is one that only JindoSDK can reach.
	ossHDFS string
	// wholeOSSBucket says that the location may hold the blocks of OSS-HDFS.
	wholeOSSBucket bool
	encryption     string
}

// hadoopURL has the groups scheme, key, secret, authority and path. Hadoop's paths are not escaped, as a URL's are.
var hadoopURL = lazyregexp.New(`(?s)^([A-Za-z][A-Za-z0-9]+)://(?:([^:/@]*):([^@]*)@)?([^/]*)(.*)$`)

var fileScheme = lazyregexp.New(`^(?i:file):(//)?`)

func localPath(text string) string { return fileScheme.ReplaceAllString(text, "") }

func (d *distcp) ends() {
	job := d.job
	source := d.end("--src", d.command.Src[0])
	job.Source = source.location
	if source.ourRoot == "" {
		job.fromDisk(source.location)
	}
	if source.isHDFS {
		job.Deletes = "archive"
		if d.command.SrcIsFile {
			folder, name := path.Split(strings.TrimPrefix(source.location, source.ourRoot))
			job.pickFile(source.ourRoot+path.Clean(folder), name)
		}
	}
	all := []end{source}
	for i, text := range d.command.Dest {
		destination := d.end("--dest", text)
		if i > 0 && destination.encryption != job.ServerSideEncryption {
			d.in.refuse("--dest", "names places that differ in their encryption", "run one command for each")
		}
		all = append(all, destination)
		job.Destination = append(job.Destination, destination.location)
		job.ServerSideEncryption = destination.encryption
	}
	d.refuseOSSHDFS(all)
	for _, end := range all {
		if end.wholeOSSBucket && len(job.Excludes) == 0 {
			job.Excludes = []string{"/" + blockStore + "/"}
		}
	}
	job.ExcludeRegex = d.expressions("--filters", d.command.Filters, "", source)
	job.IncludeRegex = d.expressions("--srcPrefixesFile", d.command.SrcPrefixesFile, "(?:/.*)?", source)
}

// blockStore is where OSS-HDFS keeps a bucket's blocks.
const blockStore = ".dlsdata"

func (d *distcp) end(flag, text string) end {
	if fileScheme.MatchString(text) {
		return d.directory(flag, text)
	}
	if authority, folder, ok := hadoop.CutHDFS(text); ok {
		return d.hdfs(flag, authority, folder)
	}
	if hadoopURL.MatchString(text) {
		return d.bucket(flag, text)
	}
	_, lacksColon := hadoopSchemes[localpath.SchemeWithoutColon(text)]
	if lacksColon || localpath.SchemeWithoutColon(text) == "hdfs" || localpath.LooksRemote(text) {
		d.in.refuse(flag, fmt.Sprintf("starts with %.64q, like a remote, but is not SCHEME://BUCKET/PATH", localpath.Start(text)),
			"write a bucket so, with oss, s3, cos or obs for the scheme; "+localpath.FolderCure)
		return end{}
	}
	defaultFS := d.defaultFS()
	if defaultFS == "" || fileScheme.MatchString(defaultFS) {
		return d.directory(flag, text)
	}
	if _, _, ok := hadoop.CutHDFS(defaultFS); ok {
		return d.hdfs(flag, "", text)
	}
	if !hadoopURL.MatchString(defaultFS) {
		d.in.refuse(flag, "has no scheme, and fs.defaultFS is not SCHEME://AUTHORITY",
			"write hdfs://NAMENODE/PATH, or file:///PATH for a directory of this machine")
		return end{}
	}
	return d.bucket(flag, strings.TrimSuffix(defaultFS, "/")+"/"+strings.TrimPrefix(text, "/"))
}

func (d *distcp) directory(flag, text string) end {
	local := localPath(text)
	if local == "" {
		d.in.refuse(flag, "is empty", "name a directory or a bucket")
	}
	return end{flag: flag, location: filepath.Clean(d.in.absolute(flag, local)), hadoopRoot: fileScheme.FindString(text)}
}

// bucket takes text that matches hadoopURL.
func (d *distcp) bucket(flag, text string) end {
	parts := hadoopURL.FindStringSubmatch(text)
	scheme, key, secret, authority, folder := strings.ToLower(parts[1]), parts[2], parts[3], parts[4], parts[5]
	provider, known := hadoopSchemes[scheme]
	if !known {
		d.in.refuse(flag, "is on "+scheme+"://, which the agent does not speak",
			"mount it, and pass the mount's directory as file:///PATH")
		return end{}
	}
	bucket, host := splitAuthority(authority, provider)
	if !bucketName.MatchString(bucket) {
		d.in.refuse(flag, "names no bucket", "write "+scheme+"://BUCKET.ENDPOINT/PATH")
	}
	if provider == "oss" && strings.Contains(folder+"/", "/"+blockStore+"/") {
		d.in.refuse(flag, "lies in "+blockStore+"/, the blocks of OSS-HDFS: "+
			"a copy of them is no backup, and a write destroys the bucket",
			"reach the files through jindo-fuse")
	}
	fs := d.in.filesystem(scheme, bucket)
	remote := fs.remote(flag, host, provider)
	if key == "" {
		fs.credentials(&remote)
	} else {
		remote.AccessKeyID = Secret{value: key, key: "the key in " + flag}
		remote.SecretAccessKey = Secret{value: secret, key: "the secret in " + flag}
	}
	name := d.declare(cmp.Or(provider, "s3"), remote)
	e := end{
		flag:           flag,
		location:       location(name, bucket, folder),
		hadoopRoot:     scheme + "://" + authority,
		ourRoot:        location(name, bucket, ""),
		wholeOSSBucket: provider == "oss" && strings.Trim(folder, "/") == "",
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
func (d *distcp) declare(provider string, remote Remote) string {
	name := provider
	for n := 2; ; n++ {
		other, taken := d.remotes[name]
		if !taken || other == remote {
			d.remotes[name] = remote
			return name
		}
		name = fmt.Sprintf("%s_%d", provider, n)
	}
}

// translateExpression makes an expression that starts as the old program's paths do fit ours.
func (e end) translateExpression(expression string) string {
	for _, start := range []string{e.hadoopRoot, regexp.QuoteMeta(e.hadoopRoot)} {
		rest, ok := strings.CutPrefix(expression, start)
		if ok && start != "" {
			return regexp.QuoteMeta(e.ourRoot) + rest
		}
	}
	if e.isHDFS && strings.HasPrefix(expression, "/") {
		return regexp.QuoteMeta(e.ourRoot) + expression
	}
	return localPath(expression)
}

func (d *distcp) refuseOSSHDFS(ends []end) {
	var mounts []string
	command := "agent distcp"
	for i, end := range ends {
		place := end.hadoopRoot + strings.TrimPrefix(end.location, end.ourRoot)
		if end.ossHDFS != "" {
			dir := fmt.Sprintf("/mnt/oss-hdfs-%d", i+1)
			place = "file://" + dir
			mounts = append(mounts, "jindo-fuse "+dir+" -ouri="+shellWord(end.ossHDFS))
		}
		command += " " + end.flag + " " + shellWord(place)
	}
	if len(mounts) > 0 {
		d.in.fail(entry.Refusal("OSS-HDFS does not speak S3, and a copy of its blocks in "+blockStore+"/ would be no backup",
			"mount it, and copy through the mount with your other options: "+strings.Join(append(mounts, command), " && ")))
	}
}

var plainWord = lazyregexp.New(`^[\w./:=-]+$`)

// shellWord keeps a name one word in a command that is to be pasted.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
