package compat

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"sync-agent/state/entry/lazyregexp"
)

const cosType = "migrateType.type"

// cosKeyNames are the keys of each section.
var cosKeyNames = map[string]string{
	"common": `secretId secretKey token bucketName region endPointSuffix https proxyHost proxyPort cosPath storageClass
		encryptionType clientEncryption entireFileMd5Attached skipSamePath smallFileThreshold bigFileUploadPartSize
		smallFileExecutorNum bigFileExecutorNum threadTrafficLimit requestTryCount daemonMode daemonModeInterVal
		executeTimeWindow outputFinishedFileFolder realTimeCompare batchTaskPath checkLocalRecord ` + cosIgnoredCommonKeys,
	"migrateLocal": `localPath excludes exeludes ignoreModifiedTimeLessThanSeconds ignoreSuffix includeSuffix ignoreEmptyFile
		fileListMode fileListPath checkLocalRecord`,
	"migrateUrl": `urllistPath ` + cosIgnoredURLKeys,
	"migrateBucketCopy": `srcRegion srcBucketName srcEndPointSuffix srcSecretId srcSecretKey srcToken srcCosPath srcFileList
		srcStorageClass`,
}

// cosServiceKeys are those of the sections for other vendors' services.
const cosServiceKeys = `bucket accessKeyId accessKeySecret endPoint prefix proxyHost proxyPort srcHttps uriList ` +
	cosIgnoredServiceKeys

// These keys have no effect. They tuned the old program, or belong to a feature that is refused where it is turned on.
const (
	cosIgnoredCommonKeys = `tmpFolder resume shortConnection rocksMaxOpenFile requestTimeoutEnable requestTimeoutMs
		threadNum dbCosPath encryptionAlgo keyPath encryptIV check`
	cosIgnoredURLKeys     = `isSkipHead`
	cosIgnoredServiceKeys = `srcSocketTimeout srcConnectTimeout dbPrefix`
)

// cosKeys are a section's keys, as SECTION.KEY.
func cosKeys(section string) []string {
	var keys []string
	for name := range strings.FieldsSeq(cmp.Or(cosKeyNames[section], cosServiceKeys)) {
		keys = append(keys, section+"."+name)
	}
	return keys
}

// cosTypes are the kinds of source. Each has a section of its name.
var cosTypes = []string{
	"migrateLocal", "migrateUrl", "migrateBucketCopy", "migrateAws", "migrateAli", "migrateCsp", "migrateQiniu", "migrateUpyun",
}

// cosNativeTypes go through a vendor's own API. The values are that vendor's S3 hosts.
var cosNativeTypes = map[string]string{"migrateQiniu": "s3.REGION.qiniucs.com", "migrateUpyun": "s3.api.upyun.com"}

// cos translates a config.ini of Tencent's COS Migration.
type cos struct {
	in      *settings
	job     *Job
	remotes map[string]Remote
	https   bool
}

func translateCOS(path, text string, assignments []string) (*Translation, error) {
	s, err := readCOS(path, text)
	if err != nil {
		return nil, err
	}
	t := newTranslation("COS Migration's "+path, s.assign(assignments, nil))
	t.StatusLines = true
	c := cos{in: s, job: &t.Jobs[0], remotes: t.Remotes}

	kind := c.sourceType()
	c.https = s.enabled("common.https", true)
	c.destination()
	c.pace()
	c.source(kind)
	t.Once = !s.enabled("common.daemonMode", false)
	if !t.Once {
		seconds := s.number("common.daemonModeInterVal", 365*24*3600)
		c.job.RescanInterval = fmt.Sprintf("%ds", cmp.Or(seconds, 60))
	}
	return t, s.err
}

// sourceType also checks the keys of the sections that count for that type.
func (c *cos) sourceType() string {
	c.in.required(cosType)
	kind := c.in.word(cosType, cosTypes...)
	if s3Host, native := cosNativeTypes[kind]; native {
		c.in.refuse(cosType, "is "+kind+", which does not go through S3",
			"set type=migrateAws, with endPoint="+s3Host+" and the bucket's S3 name and keys under [migrateAws]")
	}
	var otherSections []string
	for _, other := range cosTypes {
		if other != kind {
			otherSections = append(otherSections, other+".")
		}
	}
	c.in.refuseUnknown(slices.Concat([]string{cosType}, cosKeys("common"), cosKeys(kind)), otherSections...)
	c.in.refuseComments("common", kind)
	return kind
}

func (c *cos) destination() {
	remote := c.service("common.region", "common.endPointSuffix")
	c.in.keys(&remote, "common.secretId", "common.secretKey")
	remote.SessionToken = c.in.secret("common.token")
	remote.Proxy = c.in.proxy("common.proxyHost", "common.proxyPort")
	c.remotes[destinationRemote] = remote

	job := c.job
	job.Destination = []string{c.in.bucket(destinationRemote, "common.bucketName", c.in.text("common.cosPath"))}
	job.StorageClass = strings.ToUpper(c.in.word("common.storageClass", "Standard", "Standard_IA", "Archive", "Deep_Archive",
		"Intelligent_Tiering", "Maz_Standard", "Maz_Standard_IA", "Maz_Archive", "Maz_Intelligent_Tiering"))
	if c.in.word("common.encryptionType", "sse-cos") != "" {
		job.ServerSideEncryption = "AES256"
	}
	if c.in.enabled("common.clientEncryption", false) {
		c.in.refuse("common.clientEncryption", "is on, and the agent stores files only as they are",
			"turn it off and set encryptionType=sse-cos, if encryption by the server will do")
	}
	job.EntireFileMD5Attached = c.in.enabled("common.entireFileMd5Attached", false)
	job.Overwrite = overwrite(!c.in.enabled("common.skipSamePath", false))
	job.Resend = !c.in.enabled("common.checkLocalRecord", true) || !c.in.enabled("migrateLocal.checkLocalRecord", true)
	if c.in.enabled("common.realTimeCompare", false) {
		job.AuditInterval = everyRun
	}
	job.COSResultDir = c.in.absolute("common.outputFinishedFileFolder", c.in.text("common.outputFinishedFileFolder"))
	job.COSErrorLog = filepath.Join(c.in.baseDir, "log", "error.log")
}

// service is COS in a region, or at a host of one's own.
func (c *cos) service(regionKey, suffixKey string) Remote {
	if c.in.text(suffixKey) != "" {
		remote := c.in.endpoint(suffixKey, "cos", c.https)
		remote.Region = cmp.Or(remote.Region, c.in.text(regionKey))
		return remote
	}
	remote := Remote{Provider: "cos", Region: strings.ToLower(c.in.required(regionKey))}
	if !regionName.MatchString(remote.Region) {
		c.in.refuseValue(regionKey, "write a region's short name, such as ap-guangzhou")
	}
	if !c.https {
		remote.Endpoint = "http://cos." + remote.Region + ".myqcloud.com"
	}
	return remote
}

var (
	regionName = lazyregexp.New(`^[a-z0-9-]+$`)
	cosWindow  = lazyregexp.New(`^((?:[01]?\d|2[0-4])[:：][0-5]\d)\s*[,，-]\s*((?:[01]?\d|2[0-4])[:：][0-5]\d)$`)
)

func (c *cos) pace() {
	job := c.job
	threshold := c.in.number("common.smallFileThreshold", math.MaxInt64)
	partSize := c.in.number("common.bigFileUploadPartSize", math.MaxInt64)
	job.setSizes(threshold, partSize)
	// The old program has two pools of threads, and we have one.
	smallFileThreads := c.in.number("common.smallFileExecutorNum", math.MaxUint16)
	bigFileThreads := c.in.number("common.bigFileExecutorNum", math.MaxUint16)
	job.Concurrency = max(smallFileThreads, bigFileThreads)
	if bits := c.in.number("common.threadTrafficLimit", 1<<40); bits > 0 {
		job.Bandwidth = fmt.Sprintf("%dbit/s", bits*cmp.Or(job.Concurrency, 64))
	}
	job.Retries = max(c.in.number("common.requestTryCount", math.MaxUint16)-1, 0)
	job.Window = c.window("common.executeTimeWindow")
}

// window is empty for the whole day.
func (c *cos) window(key string) string {
	if c.in.text(key) == "" {
		return ""
	}
	times := cosWindow.FindStringSubmatch(c.in.text(key))
	if times == nil {
		c.in.refuseValue(key, "write the first and the last time of day, such as 03:30,21:00")
		return ""
	}
	window := strings.ReplaceAll(times[1]+"-"+times[2], "：", ":")
	if window == "00:00-24:00" {
		return ""
	}
	return window
}
