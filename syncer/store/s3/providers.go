package s3

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"sync-agent/state/entry"
)

const (
	kib = 1 << 10
	mib = 1 << 20
	gib = 1 << 30
	tib = 1 << 40
)

// Every provider takes an upload within these.
const (
	minPartSize = 5 * mib
	maxParts    = 10_000
)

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
	Name     string
	Title    string
	Software software // set if it keeps some names for itself
	// Endpoint has a %s for the region. It is empty where the operator chooses one.
	Endpoint       string
	OtherEndpoints []string // name a region in the same way, and are used only if they are set
	Domains        []string // an endpoint in one of these selects the profile
	DefaultRegion  string
	STSEndpoint    string // where a hosted provider other than Amazon hands out roles
	RegionPrefix   string // the vendor's own tools write it before a region's name
	VirtualHosts   bool
	ListV1         bool
	PlainListings  bool // encoding-type=url is refused or breaks paging
	Checksum       entry.Algorithm
	Trailers       bool // it checks a part against a CRC that follows the bytes

	// CreateOnly is for a write that must not replace. CreateOnlyHeader, set to
	// "true", is the vendor's way where If-None-Match is not.
	CreateOnly        Support
	CreateOnlyHeader  string
	IfMatch           Support
	BareIfMatch       bool // a write's If-Match holds only without quotes
	ConditionalCopy   bool // the conditions bind CopyObject too
	ConditionalDelete bool // DeleteObjects tests an ETag for each key
	NoPinnedCopy      bool // x-amz-copy-source-if-match is ignored
	EnforcesCopyPin   bool // it is known not to be, which spares looks at the original
	NoPartCopy        bool // UploadPartCopy is missing or cannot be pinned

	MaxPartSize, MaxObjectSize, MaxCopySize int64
	KeyBytes, NameBytes, MetadataBytes      int
	// ForbiddenBytes are refused in keys, or silently turned into others.
	ForbiddenBytes string
	CleanKeysOnly  bool // no empty, "." or ".." segments
	NoLeadingSlash bool
	FoldsUnicode   bool // keys that are equal under NFC are one object

	DispositionBytes int  // the longest Content-Disposition; zero is no limit of its own
	CountsTags       bool // its reply about an object with tags says how many
	NoUnderscores    bool // in the names of metadata
	Transcoding      Transcoding

	// KMSName is the provider's word for aws:kms, and KMSKeyHeader its own header for the key.
	KMSName, KMSKeyHeader string

	ThawJobElement string // holds a thaw's tier, in place of GlacierJobParameters
	InstantArchive bool   // its archive class is read without a thaw
	// StorageClasses maps AWS's names to the provider's where they differ, and to
	// "" where it has no such class.
	StorageClasses map[string]string
}

// isHosted is false of a server that an operator runs.
func (p *Provider) isHosted() bool { return len(p.Domains) > 0 }

func (p *Provider) isAmazon() bool { return p.Name == "aws" }

// spellKMS puts a request for encryption in the provider's own words.
func (p *Provider) spellKMS(header http.Header) {
	if p.KMSName == "" || header.Get(encryptionHeader) != "aws:kms" {
		return
	}
	header.Set(encryptionHeader, p.KMSName)
	if key := header.Get(encryptionHeader + "-Aws-Kms-Key-Id"); key != "" {
		header.Set(p.KMSKeyHeader, key)
	}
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
