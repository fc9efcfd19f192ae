package compat

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"path/filepath"
	"strings"
)

var osstransferKeys = strings.Fields(`jobType sourceType urlType filePath urlFilePrefix ContentDispositionTooLongContinue
	src.access.id src.secret.key src.endpoint src.bucket src.prefix des.access.id des.secret.key des.endpoint des.bucket des.prefix
	task.limit.threadCount task.limit.qps transfer.coverFile transfer.put.maxsize transfer.multipart.partsize transfer.multipart.threads`)

// osstransfer is an application.yml of JD Cloud's Osstransfer on its way to a job.
type osstransfer struct {
	*settings
	job     *Job
	remotes map[string]Remote
}

func translateOsstransfer(file, text string, assignments []string) (*Translation, error) {
	s, err := readSpring(file, text)
	if err != nil {
		return nil, err
	}
	t := &Translation{Origin: "Osstransfer's " + file, Unclaimed: s.assign(assignments, osstransferKeys)}
	t.Remotes, t.Once = map[string]Remote{}, true
	o := osstransfer{settings: s, job: &t.Jobs[0], remotes: t.Remotes}
	o.refuseUnknown(osstransferKeys, "spring.", "logging.", "server.")
	for _, key := range osstransferKeys {
		o.expand(key)
	}

	t.ListOnly = o.word("jobType", "listObject", "transfer") != "transfer"
	if o.text("jobType") == "" && o.text("des.bucket") != "" {
		o.refuse("jobType", "is missing, so the job would only list, though it has a destination", "add jobType: transfer, or jobType: listObject")
	}
	o.job.Concurrency = o.number("task.limit.threadCount", math.MaxUint16)
	o.job.RequestsPerSecond = o.number("task.limit.qps", 1e9)
	if folder := o.source(t.ListOnly); !t.ListOnly {
		o.destination(folder)
	}
	return t, s.err
}

// source returns the start that the old program gives to every key, and that a location of ours drops.
func (o *osstransfer) source(listOnly bool) (folder string) {
	job, strip := o.job, o.number("urlFilePrefix", math.MaxUint16)
	switch kind := cmp.Or(o.word("sourceType", "s3file", "aliyunfile", "diskfile", "disklistfile", "urlfile"), "s3file"); kind {
	case "diskfile":
		job.fromDisk(o.requiredPath("filePath"))
		start := []rune(strings.TrimSuffix(filepath.ToSlash(job.Source), "/") + "/")
		if strip > int64(len(start)) && !listOnly {
			o.refuse("urlFilePrefix", "cuts past filePath, into the files' own names", fmt.Sprintf("use at most %d, which leaves the paths inside it", len(start)))
		}
		return string(start[min(strip, int64(len(start))):])
	case "urlfile", "disklistfile":
		if o.word("urlType", "onlyUrl") == "" && kind == "urlfile" {
			o.refuse("urlType", "is not onlyUrl, and the format of Osstransfer's own lists is not published", "write one URL a line, or make the list with agent list, and set urlType: onlyUrl")
		}
		job.Source, job.ListStrip = "urls:"+o.requiredPath("filePath"), strip
		if o.text("src.endpoint") != "" {
			o.sourceRemote("generic") // for a list that listObject wrote
		}
		return ""
	default:
		o.sourceRemote(map[string]string{"s3file": "generic", "aliyunfile": "oss"}[kind])
		folder = job.narrowTo(o.text("src.prefix"))
		job.Source = o.bucket(sourceRemote, "src.bucket", folder)
		return folder
	}
}

func (o *osstransfer) sourceRemote(provider string) {
	remote := o.endpoint("src.endpoint", provider, true)
	o.keys(&remote, "src.access.id", "src.secret.key")
	remote.Anonymous = remote.AccessKeyID.IsZero()
	o.remotes[sourceRemote] = remote
}

func (o *osstransfer) destination(folder string) {
	remote := o.endpoint("des.endpoint", "generic", true)
	o.keys(&remote, "des.access.id", "des.secret.key")
	o.remotes[destinationRemote] = remote

	job := o.job
	job.Destination = []string{o.bucket(destinationRemote, "des.bucket", path.Join(o.text("des.prefix"), folder))}
	job.Overwrite = overwrite(o.enabled("transfer.coverFile", true))
	job.DropLongHeaders = o.enabled("ContentDispositionTooLongContinue", false)
	job.setSizes(o.number("transfer.put.maxsize", math.MaxInt64), o.number("transfer.multipart.partsize", math.MaxInt64))
	job.OsstransferLogDir = filepath.Join(o.baseDir, "log")
}
