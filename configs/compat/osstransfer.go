package compat

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"path/filepath"
	"strings"
)

var osstransferKeys = strings.Fields(`
	jobType sourceType urlType filePath urlFilePrefix ContentDispositionTooLongContinue
	src.access.id src.secret.key src.endpoint src.bucket src.prefix
	des.access.id des.secret.key des.endpoint des.bucket des.prefix
	task.limit.threadCount task.limit.qps
	transfer.coverFile transfer.put.maxsize transfer.multipart.partsize transfer.multipart.threads`)

// osstransfer translates an application.yml of JD Cloud's Osstransfer.
type osstransfer struct {
	in      *settings
	job     *Job
	remotes map[string]Remote
}

func translateOsstransfer(file, text string, assignments []string) (*Translation, error) {
	s, err := readSpring(file, text)
	if err != nil {
		return nil, err
	}
	t := newTranslation("Osstransfer's "+file, s.assign(assignments, osstransferKeys))
	t.Once = true
	o := osstransfer{in: s, job: &t.Jobs[0], remotes: t.Remotes}
	o.in.refuseUnknown(osstransferKeys, "spring.", "logging.", "server.")
	for _, key := range osstransferKeys {
		o.in.expand(key)
	}

	t.ListOnly = o.in.word("jobType", "listObject", "transfer") != "transfer"
	if o.in.text("jobType") == "" && o.in.text("des.bucket") != "" {
		o.in.refuse("jobType", "is missing, so the job would only list, though it has a destination",
			"add jobType: transfer, or jobType: listObject")
	}
	o.job.Concurrency = o.in.number("task.limit.threadCount", math.MaxUint16)
	o.job.RequestsPerSecond = o.in.number("task.limit.qps", 1e9)
	folder := o.source(t.ListOnly)
	if !t.ListOnly {
		o.destination(folder)
	}
	return t, s.err
}

// source returns the start that the old program gives to every key, and that a location of ours drops.
func (o *osstransfer) source(listOnly bool) (folder string) {
	job := o.job
	strip := o.in.number("urlFilePrefix", math.MaxUint16)
	kind := cmp.Or(o.in.word("sourceType", "s3file", "aliyunfile", "diskfile", "disklistfile", "urlfile"), "s3file")
	switch kind {
	case "diskfile":
		job.fromDisk(o.in.requiredPath("filePath"))
		start := []rune(strings.TrimSuffix(filepath.ToSlash(job.Source), "/") + "/")
		if strip > int64(len(start)) && !listOnly {
			o.in.refuse("urlFilePrefix", "cuts past filePath, into the files' own names",
				fmt.Sprintf("use at most %d, which leaves the paths inside it", len(start)))
		}
		return string(start[min(strip, int64(len(start))):])
	case "urlfile", "disklistfile":
		if o.in.word("urlType", "onlyUrl") == "" && kind == "urlfile" {
			o.in.refuse("urlType", "is not onlyUrl, and the format of Osstransfer's own lists is not published",
				"write one URL a line, or make the list with agent list, and set urlType: onlyUrl")
		}
		job.Source = "urls:" + o.in.requiredPath("filePath")
		job.ListStrip = strip
		if o.in.text("src.endpoint") != "" {
			o.sourceRemote("generic") // for a list that listObject wrote
		}
		return ""
	default:
		o.sourceRemote(map[string]string{"s3file": "generic", "aliyunfile": "oss"}[kind])
		folder = job.narrowTo(o.in.text("src.prefix"))
		job.Source = o.in.bucket(sourceRemote, "src.bucket", folder)
		return folder
	}
}

func (o *osstransfer) sourceRemote(provider string) {
	remote := o.in.endpoint("src.endpoint", provider, true)
	o.in.keys(&remote, "src.access.id", "src.secret.key")
	remote.Anonymous = remote.AccessKeyID.IsZero()
	o.remotes[sourceRemote] = remote
}

func (o *osstransfer) destination(folder string) {
	remote := o.in.endpoint("des.endpoint", "generic", true)
	o.in.keys(&remote, "des.access.id", "des.secret.key")
	o.remotes[destinationRemote] = remote

	job := o.job
	job.Destination = []string{o.in.bucket(destinationRemote, "des.bucket", path.Join(o.in.text("des.prefix"), folder))}
	job.Overwrite = overwrite(o.in.enabled("transfer.coverFile", true))
	job.DropLongHeaders = o.in.enabled("ContentDispositionTooLongContinue", false)
	threshold := o.in.number("transfer.put.maxsize", math.MaxInt64)
	partSize := o.in.number("transfer.multipart.partsize", math.MaxInt64)
	job.setSizes(threshold, partSize)
	job.OsstransferLogDir = filepath.Join(o.in.baseDir, "log")
}
