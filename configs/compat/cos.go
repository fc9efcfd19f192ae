package compat

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const cosType = "migrateType.type"

// cosKeys are the keys of a section. Those after the bar have no effect: they tuned
// the old program, or belong to a feature that is refused where it is turned on.
func cosKeys(section string) (keys []string) {
	names := map[string]string{
		"common": `secretId secretKey token bucketName region endPointSuffix https proxyHost proxyPort cosPath storageClass
			encryptionType clientEncryption entireFileMd5Attached skipSamePath smallFileThreshold bigFileUploadPartSize
			smallFileExecutorNum bigFileExecutorNum threadTrafficLimit requestTryCount daemonMode daemonModeInterVal
			executeTimeWindow outputFinishedFileFolder realTimeCompare batchTaskPath checkLocalRecord
			| tmpFolder resume shortConnection rocksMaxOpenFile requestTimeoutEnable requestTimeoutMs threadNum dbCosPath
			encryptionAlgo keyPath encryptIV check`,
		"migrateLocal": `localPath excludes exeludes ignoreModifiedTimeLessThanSeconds ignoreSuffix includeSuffix ignoreEmptyFile
			fileListMode fileListPath checkLocalRecord`,
		"migrateUrl":        `urllistPath | isSkipHead`,
		"migrateBucketCopy": `srcRegion srcBucketName srcEndPointSuffix srcSecretId srcSecretKey srcToken srcCosPath srcFileList`,
	}[section]
	names = cmp.Or(names, `bucket accessKeyId accessKeySecret endPoint prefix proxyHost proxyPort srcHttps uriList
		| srcSocketTimeout srcConnectTimeout dbPrefix`)
	for name := range strings.FieldsSeq(strings.Replace(names, "|", "", 1)) {
		keys = append(keys, section+"."+name)
	}
	return keys
}

// cos is a config.ini of Tencent's COS Migration on its way to a job.
type cos struct {
	*settings
	job     *Job
	remotes map[string]Remote
	https   bool
}

func translateCOS(path, text string, assignments []string) (*Translation, error) {
	s, err := readCOS(path, text)
	if err != nil {
		return nil, err
	}
	t := &Translation{Origin: "COS Migration's " + path, Unclaimed: s.assign(assignments, nil)}
	t.Remotes, t.StatusLines = map[string]Remote{}, true
	c := cos{settings: s, job: &t.Jobs[0], remotes: t.Remotes}

	types := []string{"migrateLocal", "migrateUrl", "migrateBucketCopy", "migrateAws", "migrateAli", "migrateCsp", "migrateQiniu", "migrateUpyun"}
	c.required(cosType)
	kind := c.word(cosType, types...)
	if s3Host := map[string]string{"migrateQiniu": "s3.REGION.qiniucs.com", "migrateUpyun": "s3.api.upyun.com"}[kind]; s3Host != "" {
		c.refuse(cosType, "is "+kind+", which does not go through S3", "set type=migrateAws, with endPoint="+s3Host+" and the bucket's S3 name and keys under [migrateAws]")
	}
	var otherSections []string
	for _, other := range types {
		if other != kind {
			otherSections = append(otherSections, other+".")
		}
	}
	c.refuseUnknown(slices.Concat([]string{cosType}, cosKeys("common"), cosKeys(kind)), otherSections...)
	c.refuseComments("common", kind)

	c.https = c.enabled("common.https", true)
	c.destination()
	c.pace()
	c.source(kind)
	if t.Once = !c.enabled("common.daemonMode", false); !t.Once {
		c.job.RescanInterval = fmt.Sprintf("%ds", cmp.Or(c.number("common.daemonModeInterVal", 365*24*3600), 60))
	}
	return t, s.err
}

func (c *cos) destination() {
	remote := c.service("common.region", "common.endPointSuffix")
	c.keys(&remote, "common.secretId", "common.secretKey")
	remote.SessionToken, remote.Proxy = c.secret("common.token"), c.proxy("common.proxyHost", "common.proxyPort")
	c.remotes[destinationRemote] = remote

	job := c.job
	job.Destination = []string{c.bucket(destinationRemote, "common.bucketName", c.text("common.cosPath"))}
	job.StorageClass = strings.ToUpper(c.word("common.storageClass", "Standard", "Standard_IA", "Archive", "Deep_Archive",
		"Intelligent_Tiering", "Maz_Standard", "Maz_Standard_IA", "Maz_Archive", "Maz_Intelligent_Tiering"))
	if c.word("common.encryptionType", "sse-cos") != "" {
		job.ServerSideEncryption = "AES256"
	}
	if c.enabled("common.clientEncryption", false) {
		c.refuse("common.clientEncryption", "is on, and the agent stores files only as they are",
			"turn it off and set encryptionType=sse-cos, if encryption by the server will do")
	}
	job.EntireFileMD5Attached = c.enabled("common.entireFileMd5Attached", false)
	job.Overwrite = overwrite(!c.enabled("common.skipSamePath", false))
	job.Resend = !c.enabled("common.checkLocalRecord", true) || !c.enabled("migrateLocal.checkLocalRecord", true)
	if c.enabled("common.realTimeCompare", false) {
		job.AuditInterval = everyRun
	}
	job.COSResultDir = c.absolute("common.outputFinishedFileFolder", c.text("common.outputFinishedFileFolder"))
	job.COSErrorLog = filepath.Join(c.baseDir, "log", "error.log")
}

// service is COS in a region, or at a host of one's own.
func (c *cos) service(regionKey, suffixKey string) Remote {
	if c.text(suffixKey) != "" {
		remote := c.endpoint(suffixKey, "cos", c.https)
		remote.Region = cmp.Or(remote.Region, c.text(regionKey))
		return remote
	}
	remote := Remote{Provider: "cos", Region: strings.ToLower(c.required(regionKey))}
	if !regionName.MatchString(remote.Region) {
		c.refuseValue(regionKey, "write a region's short name, such as ap-guangzhou")
	}
	if !c.https {
		remote.Endpoint = "http://cos." + remote.Region + ".myqcloud.com"
	}
	return remote
}

var (
	regionName = regexp.MustCompile(`^[a-z0-9-]+$`)
	cosWindow  = regexp.MustCompile(`^((?:[01]?\d|2[0-4])[:：][0-5]\d)\s*[,，-]\s*((?:[01]?\d|2[0-4])[:：][0-5]\d)$`)
)

func (c *cos) pace() {
	job := c.job
	job.setSizes(c.number("common.smallFileThreshold", math.MaxInt64), c.number("common.bigFileUploadPartSize", math.MaxInt64))
	// The old program has two pools of threads, and we have one.
	small, big := c.number("common.smallFileExecutorNum", math.MaxUint16), c.number("common.bigFileExecutorNum", math.MaxUint16)
	job.Concurrency = max(small, big)
	if bits := c.number("common.threadTrafficLimit", 1<<40); bits > 0 {
		job.Bandwidth = fmt.Sprintf("%dbit/s", bits*cmp.Or(job.Concurrency, 64))
	}
	job.Retries = max(c.number("common.requestTryCount", math.MaxUint16)-1, 0)

	const windowKey = "common.executeTimeWindow"
	if ends := cosWindow.FindStringSubmatch(c.text(windowKey)); ends == nil && c.text(windowKey) != "" {
		c.refuseValue(windowKey, "write the first and the last time of day, such as 03:30,21:00")
	} else if ends != nil {
		job.Window = strings.ReplaceAll(ends[1]+"-"+ends[2], "：", ":")
	}
	if job.Window == "00:00-24:00" {
		job.Window = ""
	}
}
