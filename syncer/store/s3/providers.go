package s3

import (
	"cmp"
	"maps"
	"slices"

	"sync-agent/state/entry"
)

const (
	kib = 1 << 10
	mib = 1 << 20
	gib = 1 << 30
	tib = 1 << 40
)

// maxParts is the most that any provider takes in one upload.
const maxParts = 10_000

// Support says how far a provider can be trusted with a feature.
type Support uint8

const (
	// Untested features are asked for, dropped if refused, and never relied on.
	Untested Support = iota
	Enforced
	Absent
)

// Provider is how one service differs from the rest. Zero values are what plain
// S3 does, except that nothing is trusted to be enforced.
type Provider struct {
	Name  string
	Title string
	// Endpoint has a %s for the region. It is empty where the operator chooses one.
	Endpoint      string
	Domains       []string // an endpoint in one of these selects the profile
	DefaultRegion string
	RegionPrefix  string // the vendor's own tools write it before a region's name
	VirtualHosts  bool
	ListV1        bool
	PlainListings bool // encoding-type=url is refused or breaks paging
	Checksum      entry.Algorithm

	// CreateOnly is for a write that must not replace. CreateOnlyHeader, set to
	// "true", is the vendor's way where If-None-Match is not.
	CreateOnly       Support
	CreateOnlyHeader string
	IfMatch          Support
	ConditionalCopy  bool // the conditions bind CopyObject too
	NoPinnedCopy     bool // x-amz-copy-source-if-match is ignored
	NoPartCopy       bool // UploadPartCopy is missing or cannot be pinned

	MaxPartSize, MaxObjectSize, MaxCopySize int64
	KeyBytes, NameBytes, MetadataBytes      int
	// ForbiddenBytes are refused in keys, or silently turned into others.
	ForbiddenBytes string
	CleanKeysOnly  bool // no empty, "." or ".." segments
	NoLeadingSlash bool
	FoldsUnicode   bool // keys that are equal under NFC are one object

	DispositionBytes int  // the longest Content-Disposition; zero is no limit of its own
	NoUnderscores    bool // in the names of metadata
	Unzips           bool // it decodes a gzipped object unless the request accepts gzip

	InstantArchive bool // its archive class is read without a thaw
	// StorageClasses maps AWS's names to the provider's where they differ, and to
	// "" where it has no such class.
	StorageClasses map[string]string
}

var providers = map[string]Provider{
	"generic": {Title: "any S3 server"},
	"aws": {
		Title: "Amazon S3", VirtualHosts: true, Checksum: entry.CRC64NVME, Domains: []string{"amazonaws.com", "amazonaws.com.cn"},
		CreateOnly: Enforced, IfMatch: Enforced, ConditionalCopy: true, MaxObjectSize: 10_000 * 5 * gib,
		StorageClasses: map[string]string{"ARCHIVE": "GLACIER"},
	},
	"cos": {
		Title: "Tencent COS", Endpoint: "https://cos.%s.myqcloud.com", Domains: []string{"myqcloud.com"}, VirtualHosts: true, ListV1: true,
		CreateOnlyHeader: "X-Cos-Forbid-Overwrite", IfMatch: Absent,
		MaxObjectSize: 10_000 * 5 * gib, KeyBytes: 850, ForbiddenBytes: "\x18\x19\x1a\x1b", NoUnderscores: true,
		StorageClasses: map[string]string{"GLACIER": "ARCHIVE"},
	},
	"oss": {
		Title: "Alibaba OSS", Endpoint: "https://s3.oss-%s.aliyuncs.com", Domains: []string{"aliyuncs.com"}, RegionPrefix: "oss-", VirtualHosts: true,
		CreateOnlyHeader: "X-Oss-Forbid-Overwrite", IfMatch: Absent,
		MaxObjectSize: 10_000 * 5 * gib, MaxCopySize: 1e9, KeyBytes: 1023, MetadataBytes: 8 * kib, NoLeadingSlash: true, NoUnderscores: true,
		StorageClasses: map[string]string{"ARCHIVE": "GLACIER"},
	},
	"obs": {
		Title: "Huawei OBS", Endpoint: "https://obs.%s.myhuaweicloud.com", Domains: []string{"myhuaweicloud.com"}, VirtualHosts: true,
		ListV1: true, PlainListings: true, CreateOnly: Absent, IfMatch: Absent, MaxObjectSize: 10_000 * 5 * gib,
		StorageClasses: map[string]string{"ARCHIVE": "GLACIER", "COLD": "GLACIER", "WARM": "STANDARD_IA"},
	},
	"jd": {
		Title: "JD Cloud OSS", Endpoint: "https://s3.%s.jdcloud-oss.com", Domains: []string{"jdcloud-oss.com", "jcloudcs.com"}, VirtualHosts: true,
		NoPinnedCopy: true, NoPartCopy: true, MaxObjectSize: 10_000 * 5 * gib, KeyBytes: 1022, NoLeadingSlash: true, DispositionBytes: 100,
		StorageClasses: map[string]string{"ARCHIVE": "GLACIER"},
	},
	"bos": {Title: "Baidu BOS", Endpoint: "https://s3.%s.bcebos.com", Domains: []string{"bcebos.com"}, VirtualHosts: true, NoPartCopy: true},
	"qiniu": {
		Title: "Qiniu Kodo", Endpoint: "https://s3.%s.qiniucs.com", Domains: []string{"qiniucs.com"}, PlainListings: true,
		NoPartCopy: true, MaxPartSize: gib, KeyBytes: 750, ForbiddenBytes: "\x00",
		StorageClasses: map[string]string{"STANDARD_IA": "LINE", "ARCHIVE": "GLACIER"},
	},
	"minio": {
		Title: "MinIO", Checksum: entry.CRC64NVME, CreateOnly: Enforced, IfMatch: Enforced,
		MaxObjectSize: 10_000 * 5 * gib, NameBytes: 255, CleanKeysOnly: true, ForbiddenBytes: "\x00",
		StorageClasses: map[string]string{"STANDARD_IA": "", "GLACIER": "", "ARCHIVE": "", "DEEP_ARCHIVE": ""},
	},
	"ceph": {Title: "Ceph RGW", ListV1: true, PlainListings: true},
	// SeaweedFS accepts a wrong CRC in silence, so it gets Content-MD5.
	"seaweedfs": {
		Title: "SeaweedFS", NameBytes: 255, CleanKeysOnly: true, ForbiddenBytes: `\`,
		StorageClasses: map[string]string{"ARCHIVE": "GLACIER"},
	},
	"r2": {
		Title: "Cloudflare R2", Domains: []string{"r2.cloudflarestorage.com"}, DefaultRegion: "auto", NoPartCopy: true, FoldsUnicode: true, Unzips: true,
		MaxPartSize: 5*gib - 5*mib, MaxObjectSize: 5*tib - 5*gib, MaxCopySize: 5*gib - 5*mib, MetadataBytes: 8 * kib,
		StorageClasses: map[string]string{"GLACIER": "", "ARCHIVE": "", "DEEP_ARCHIVE": ""},
	},
	"b2": {
		Title: "Backblaze B2", Endpoint: "https://s3.%s.backblazeb2.com", Domains: []string{"backblazeb2.com"}, VirtualHosts: true,
		CreateOnly: Absent, IfMatch: Absent, MaxPartSize: 5e9, MaxCopySize: 5e9,
	},
	"gcs": {
		Title: "Google Cloud Storage", Endpoint: "https://storage.googleapis.com", Domains: []string{"googleapis.com"}, DefaultRegion: "auto", VirtualHosts: true,
		CreateOnly: Absent, IfMatch: Absent, NoPartCopy: true, MaxCopySize: 5 * tib, ForbiddenBytes: "\r\n", Unzips: true,
		InstantArchive: true, StorageClasses: map[string]string{"STANDARD_IA": "NEARLINE", "GLACIER": "ARCHIVE"},
	},
}

// LookupProvider returns a profile with plain S3's limits filled in.
func LookupProvider(name string) (Provider, bool) {
	p, known := providers[name]
	p.Name = name
	p.Checksum = cmp.Or(p.Checksum, entry.MD5)
	p.MaxPartSize = cmp.Or(p.MaxPartSize, 5*gib)
	p.MaxObjectSize = cmp.Or(p.MaxObjectSize, 5*tib)
	p.MaxCopySize = cmp.Or(p.MaxCopySize, 5*gib)
	p.KeyBytes = cmp.Or(p.KeyBytes, 1024)
	p.MetadataBytes = cmp.Or(p.MetadataBytes, 2*kib)
	return p, known
}

func ProviderNames() []string { return slices.Sorted(maps.Keys(providers)) }
