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
	"sync-agent/syncer/pace"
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

	remotes   map[string]Remote // the declared ones, by lower-case name
	overrides []layer           // the variables and the flags
	own       []func() string   // of all the jobs, whether picked or not
	total     *pace.Limit
}

// Agent holds the settings of the process as a whole.
type Agent struct {
	StateDir  string    `key:"stateDir" path:"true"`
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
	CAFile          string        `key:"caFile" path:"true"`
	Proxy           string        `key:"proxy"`

	Checksum          s3.Checksum   `key:"checksum" oneof:"md5 crc64nvme"`
	ConditionalWrites s3.Conditions `key:"conditionalWrites" oneof:"enforced unsupported"`
	DisableServerCopy bool          `key:"disableServerCopy"`
}

// Settings is a job as it is written. A `path` is taken from the config file's
// folder if it is relative, and `oneof` lists the words that a setting takes.
type Settings struct {
	Name        string   `key:"name"`
	Source      string   `key:"source" path:"location"`
	Destination []string `key:"destination" path:"location"`
	// JobID names the job in the objects that it writes. If it is empty, an ID is derived.
	JobID string `key:"jobId" syntax:"id"`

	Excludes          []string         `key:"excludes"`
	ExcludeFrom       []string         `key:"excludeFrom" path:"true"`
	Includes          []string         `key:"includes"`
	MinAge            uint32           `key:"ignoreModifiedTimeLessThanSeconds"`
	Symlinks          localfs.LinkMode `key:"symlinks" oneof:"keep skip follow"`
	FollowInto        []string         `key:"followInto" path:"true"`
	NameEncoding      string           `key:"nameEncoding"`
	AcceptSource      bool             `key:"acceptSource"`
	AcceptDestination bool             `key:"acceptDestination"`

	ExcludeRegex     []string `key:"excludeRegex"`
	IncludeRegex     []string `key:"includeRegex"`
	IgnoreEmptyFiles bool     `key:"ignoreEmptyFiles"`
	ListSettings     `key:",squash"`

	Settle         Duration  `key:"settle"`
	RescanInterval *Duration `key:"rescanInterval"`
	AuditInterval  Duration  `key:"auditInterval"`
	ScanRate       uint32    `key:"scanRate"`

	Overwrite   transfer.Overwrite `key:"overwrite" oneof:"safe always newer never"`
	Adopt       transfer.Proof     `key:"adopt" oneof:"checksum size"`
	Deletes     Deletes            `key:"deletes" oneof:"keep mirror"`
	MaxDeletes  DeleteCap          `key:"maxDeletes"`
	DeleteDelay Duration           `key:"deleteDelay"`
	Resend      bool               `key:"resend"`
	Thaw        bool               `key:"thaw"`

	StorageClass          string `key:"storageClass"`
	ServerSideEncryption  string `key:"serverSideEncryption" oneof:"AES256 aws:kms aws:kms:dsse"`
	KMSKeyID              string `key:"kmsKeyId"`
	EntireFileMD5Attached bool   `key:"entireFileMd5Attached"`
	DropLongHeaders       bool   `key:"dropLongHeaders"`

	SmallFileThreshold Size     `key:"smallFileThreshold"`
	PartSize           Size     `key:"partSize"`
	Concurrency        uint16   `key:"concurrency"`
	Memory             Size     `key:"memory"`
	StallTimeout       Duration `key:"stallTimeout"`
	OutageTimeout      Duration `key:"outageTimeout"`

	TimingSettings `key:",squash"`
	ReportSettings `key:",squash"`

	Mount      string `key:"mount" path:"true"`
	AllowOther bool   `key:"allowOther"`
}

type Deletes string

const (
	Keep   Deletes = "keep"
	Mirror Deletes = "mirror"
)

// defaultSettings is a job with nothing set.
func defaultSettings() Settings {
	return Settings{
		Symlinks: localfs.KeepLinks, Overwrite: transfer.Safe, Adopt: transfer.ByChecksum,
		Settle: Duration(time.Second), AuditInterval: Duration(24 * time.Hour),
		Deletes: Keep, MaxDeletes: DeleteCap{Percent: 10}, DeleteDelay: Duration(10 * time.Minute),
		Memory: 256 << 20, StallTimeout: Duration(time.Minute), OutageTimeout: Duration(5 * time.Minute),
		TimingSettings: TimingSettings{RetryDelay: Duration(10 * time.Second)},
		ReportSettings: ReportSettings{RecordSize: 100 << 20},
	}
}

// Job is one source and one destination, ready to be run.
type Job struct {
	Settings
	From, To Location
	// Group is the name as written, which the jobs made from a list of destinations share.
	Group string
	// ExcludePatterns are those of excludeFrom and then of excludes.
	ExcludePatterns, IncludePatterns []filter.Pattern
}

// Engine is the job's settings as the engine takes them.
func (j *Job) Engine() syncer.Settings {
	return syncer.Settings{
		Settings: transfer.Settings{
			Overwrite: j.Overwrite, Adopt: j.Adopt, WholeMD5: j.EntireFileMD5Attached, Resend: j.Resend,
			Threshold: int64(j.SmallFileThreshold), PartSize: int64(j.PartSize),
		},
		MinAge: filter.MinAge(time.Duration(j.MinAge) * time.Second), Settle: time.Duration(j.Settle),
		RescanInterval: (*time.Duration)(j.RescanInterval), AuditInterval: time.Duration(j.AuditInterval),
		Mirror: j.Deletes == Mirror, MaxDeletes: syncer.DeleteCap(j.MaxDeletes), DeleteDelay: time.Duration(j.DeleteDelay),
		AcceptSource: j.AcceptSource, ScanRate: int(j.ScanRate),
	}
}
