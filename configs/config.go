// Package configs turns a file, variables and flags into validated jobs.
//
// Nothing is ignored in silence: an unknown key or a value that cannot be read is
// an error that says where it is and what to write instead, since a mistyped
// exclude would leak files. Once Load returns, every path is absolute, every
// default is filled in, and every job has exactly one destination.
package configs

import (
	"time"

	"sync-agent/syncer"
	"sync-agent/syncer/guard"
	"sync-agent/syncer/headers"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/reconcile"
	"sync-agent/syncer/store/s3"
	"sync-agent/syncer/transfer"
	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

// Config is all that one agent process does.
type Config struct {
	Agent
	Jobs []Job

	// Picked is the name that --job gave, which also picks among states when there are no Jobs.
	Picked string
	// Unpicked are the jobs that --job left out of Jobs. It is empty if -D or a variable hides where they write.
	Unpicked []Job

	resolver *resolver
	own      []func() string // the own paths of all jobs, picked or not
	total    *pace.Limit
}

// Agent holds the settings of the process as a whole.
type Agent struct {
	StateDir  string    `key:"stateDir" syntax:"path"`
	LogFormat LogFormat `key:"logFormat" oneof:"text json"`
	Listen    string    `key:"listen"`
	// Once makes agent sync behave as with --once.
	Once bool `key:"once"`
	// StatusLines prints "[ok] PATH" and the like for every file.
	StatusLines bool `key:"statusLines"`

	TotalBandwidth         []Rate    `key:"totalBandwidth"`
	TotalRequestsPerSecond PerSecond `key:"totalRequestsPerSecond"`
}

type LogFormat string

const JSONLogs LogFormat = "json"

// document is the shape of a config file.
type document struct {
	Agent   `key:",squash"`
	Remotes map[string]Remote `key:"remotes"`
	Jobs    []Settings        `key:"jobs"`
}

// Remote is s3.Remote with the names that users write.
type Remote struct {
	Provider        string        `key:"provider"`
	Endpoint        string        `key:"endpoint"`
	Region          string        `key:"region"`
	Addressing      s3.Addressing `key:"addressing" oneof:"path virtual domain"`
	AccessKeyID     string        `key:"accessKeyId"`
	SecretAccessKey string        `key:"secretAccessKey"`
	SessionToken    string        `key:"sessionToken"`
	Profile         string        `key:"profile"`
	Anonymous       bool          `key:"anonymous"`
	CAFile          string        `key:"caFile" syntax:"path"`
	Proxy           string        `key:"proxy"`

	RoleARN         string `key:"roleArn"`
	ExternalID      string `key:"externalId"`
	RoleSessionName string `key:"roleSessionName"`

	ACL                 string `key:"acl" oneof:"private public-read public-read-write authenticated-read aws-exec-read bucket-owner-read bucket-owner-full-control"`
	RequesterPays       bool   `key:"requesterPays"`
	ExpectedBucketOwner string `key:"expectedBucketOwner"`

	Checksum          s3.Checksum   `key:"checksum" oneof:"md5 crc64nvme"`
	ConditionalWrites s3.Conditions `key:"conditionalWrites" oneof:"enforced unsupported"`
	DisableServerCopy bool          `key:"disableServerCopy"`
}

// Settings is a job as it is written. The type setting explains the tags.
type Settings struct {
	Name        string   `key:"name"`
	Source      string   `key:"source" syntax:"location"`
	Destination []string `key:"destination" syntax:"location"`
	// JobID names the job in the objects that it writes. If it is empty, an ID is derived.
	JobID string `key:"jobId" syntax:"id"`

	Excludes          []string         `key:"excludes" syntax:"pattern"`
	ExcludeFrom       []string         `key:"excludeFrom" syntax:"path"`
	Includes          []string         `key:"includes" syntax:"pattern"`
	MinAge            uint32           `key:"ignoreModifiedTimeLessThanSeconds"`
	Symlinks          localfs.LinkMode `key:"symlinks" default:"keep" oneof:"keep skip follow"`
	FollowInto        []string         `key:"followInto" syntax:"path"`
	NameEncoding      string           `key:"nameEncoding"`
	AcceptSource      bool             `key:"acceptSource"`
	AcceptDestination bool             `key:"acceptDestination"`

	ExcludeRegex     []string `key:"excludeRegex"`
	IncludeRegex     []string `key:"includeRegex"`
	IgnoreEmptyFiles bool     `key:"ignoreEmptyFiles"`

	// These are for a source that is a list.
	ListBase  string `key:"listBase" syntax:"location"`
	ListStrip uint16 `key:"listStrip"`

	Settle         Duration  `key:"settle" default:"1s"`
	MaxLag         Duration  `key:"maxLag" default:"15m"`
	RescanInterval *Duration `key:"rescanInterval"`
	AuditInterval  Duration  `key:"auditInterval" default:"24h"`
	ScanRate       uint32    `key:"scanRate"`

	Overwrite     reconcile.Overwrite `key:"overwrite" default:"safe" oneof:"safe always newer never"`
	Adopt         reconcile.Adoption  `key:"adopt" default:"checksum" oneof:"checksum size"`
	Deletes       Deletes             `key:"deletes" default:"keep" oneof:"keep mirror archive"`
	MaxDeletes    DeleteCap           `key:"maxDeletes" default:"10%"`
	MaxOverwrites OverwriteCap        `key:"maxOverwrites" default:"10%"`
	DeleteDelay   Duration            `key:"deleteDelay" default:"10m"`
	Catalog       bool                `key:"catalog" default:"true"`
	Resend        bool                `key:"resend"`
	Thaw          bool                `key:"thaw"`
	ThawTier      s3.ThawTier         `key:"thawTier" default:"standard" oneof:"standard bulk expedited"`
	ThawDays      uint16              `key:"thawDays" default:"7"`

	Headers []headers.Rule `key:"headers"`

	StorageClass         string `key:"storageClass"`
	ServerSideEncryption string `key:"serverSideEncryption" oneof:"AES256 aws:kms aws:kms:dsse"`
	KMSKeyID             string `key:"kmsKeyId"`

	FolderCleanupDelay Duration `key:"folderCleanupDelay" default:"3m"`

	EntireFileMD5Attached bool `key:"entireFileMd5Attached"`
	DropLongHeaders       bool `key:"dropLongHeaders"`

	SmallFileThreshold Size     `key:"smallFileThreshold"`
	PartSize           Size     `key:"partSize"`
	Concurrency        uint16   `key:"concurrency"`
	Memory             Size     `key:"memory"`
	StallTimeout       Duration `key:"stallTimeout" default:"1m"`
	OutageTimeout      Duration `key:"outageTimeout" default:"5m"`

	SnapshotSettings `key:",squash"`

	TimingSettings `key:",squash"`
	ReportSettings `key:",squash"`

	Mount      string `key:"mount" syntax:"path"`
	AllowOther bool   `key:"allowOther"`
}

type Deletes string

const (
	Keep   Deletes = "keep"
	Mirror Deletes = "mirror"
	// Archive is Keep for a drop folder: deleted files stay part of the tree.
	Archive Deletes = "archive"
)

// Job is one source and one destination, ready to be run.
type Job struct {
	Settings
	From, To Location
	// Group is the name as written, which the jobs made from a list of destinations share.
	Group string
	// ExcludePatterns are those of excludeFrom and then of excludes.
	ExcludePatterns, IncludePatterns []filter.Pattern
}

func (j *Job) ThawTerms() s3.ThawTerms {
	return s3.ThawTerms{Tier: j.ThawTier, Days: int32(j.ThawDays)}
}

// Engine is the job's settings as the engine takes them.
func (j *Job) Engine() syncer.Settings {
	return syncer.Settings{
		Policy: reconcile.Policy{
			Overwrite: j.Overwrite,
			Adopt:     j.Adopt,
			Mirror:    j.Deletes == Mirror,
			Resend:    j.Resend,
			MinAge:    filter.MinAge(time.Duration(j.MinAge) * time.Second),
			Settle:    time.Duration(j.Settle),
			MaxLag:    time.Duration(j.MaxLag),
		},
		Transfer: transfer.Settings{
			Threshold: int64(j.SmallFileThreshold),
			PartSize:  int64(j.PartSize),
			WholeMD5:  j.EntireFileMD5Attached,
		},
		RescanInterval: (*time.Duration)(j.RescanInterval),
		ScanRate:       int(j.ScanRate),
		AuditInterval:  time.Duration(j.AuditInterval),
		MaxDeletes:     guard.DeleteCap(j.MaxDeletes),
		MaxOverwrites:  guard.OverwriteCap(j.MaxOverwrites),
		DeleteDelay:    time.Duration(j.DeleteDelay),
		AcceptSource:   j.AcceptSource,
	}
}
