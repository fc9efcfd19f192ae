package s3

import (
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/socket"
	"sync-agent/syncer/store"
)

// Addressing is where a request names its bucket.
type Addressing string

const (
	PathStyle    Addressing = "path"
	VirtualHosts Addressing = "virtual"
	// BucketDomain is for an endpoint whose host already stands for the bucket.
	BucketDomain Addressing = "domain"
)

// Checksum is what a remote sends with each body, in place of its profile's choice.
type Checksum string

const (
	ContentMD5 Checksum = "md5"
	CRC64NVME  Checksum = "crc64nvme"
)

// Conditions says what a remote does with conditional writes, in place of its profile.
type Conditions string

const (
	ConditionsEnforced    Conditions = "enforced"
	ConditionsUnsupported Conditions = "unsupported"
)

// Remote is a service and the way into it. What it leaves empty comes from the
// AWS CLI's variables and files, then from the provider's profile.
type Remote struct {
	Provider        string
	Endpoint        string
	Region          string
	Addressing      Addressing
	AccessKeyID     string
	SecretAccessKey string
	SessionToken    string
	Profile         string
	Anonymous       bool
	CAFile          string
	Proxy           string

	RoleARN         string
	ExternalID      string
	RoleSessionName string

	ACL                 string
	RequesterPays       bool
	ExpectedBucketOwner string

	Checksum          Checksum
	ConditionalWrites Conditions
	DisableServerCopy bool
}

// Options say which part of a bucket to use, and how to write to it.
type Options struct {
	Remote
	Bucket string
	Prefix string     // empty, or ending in a slash
	Span   entry.Span // what List lists

	Naming               entry.Naming
	StorageClass         string
	ServerSideEncryption string
	KMSKeyID             string
	// DropLongHeaders leaves out the headers that the provider cannot hold, which otherwise fail their object.
	DropLongHeaders bool
	// FolderCleanupDelay is how long SeaweedFS may take to tidy an emptied folder away.
	FolderCleanupDelay time.Duration

	ThawTerms ThawTerms

	// Pace retries and limits every request.
	Pace *pace.Endpoint
	// Forecast, if set, counts the reads.
	Forecast *store.Forecast
	// Dial replaces the network, for tests.
	Dial socket.DialFunc
}
