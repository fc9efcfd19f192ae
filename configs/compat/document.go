package compat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Document is the part of our config that other tools' settings can reach.
type Document struct {
	StateDir    string            `yaml:"stateDir,omitempty"`
	Once        bool              `yaml:"once,omitempty"`
	StatusLines bool              `yaml:"statusLines,omitempty"`
	Remotes     map[string]Remote `yaml:"remotes,omitempty"`
	Jobs        []Job             `yaml:"jobs,omitempty"`
}

type Remote struct {
	Provider        string `yaml:"provider,omitempty"`
	Region          string `yaml:"region,omitempty"`
	Endpoint        string `yaml:"endpoint,omitempty"`
	Addressing      string `yaml:"addressing,omitempty"`
	Proxy           string `yaml:"proxy,omitempty"`
	Anonymous       bool   `yaml:"anonymous,omitempty"`
	AccessKeyID     Secret `yaml:"accessKeyId,omitempty"`
	SecretAccessKey Secret `yaml:"secretAccessKey,omitempty"`
	SessionToken    Secret `yaml:"sessionToken,omitempty"`
	Profile         string `yaml:"profile,omitempty"`

	RoleARN         string `yaml:"roleArn,omitempty"`
	ExternalID      Secret `yaml:"externalId,omitempty"`
	RoleSessionName string `yaml:"roleSessionName,omitempty"`
	ACL             string `yaml:"acl,omitempty"`
	RequesterPays   bool   `yaml:"requesterPays,omitempty"`
}

// Secret is a credential, and the other tool's name for it.
type Secret struct{ value, key string }

func (s Secret) IsZero() bool { return s.value == "" }

func (s Secret) MarshalText() ([]byte, error) { return []byte(s.value), nil }

type Job struct {
	Source      string   `yaml:"source"`
	ListBase    string   `yaml:"listBase,omitempty"`
	ListStrip   int64    `yaml:"listStrip,omitempty"`
	Destination []string `yaml:"destination,omitempty,flow"`

	Excludes         []string `yaml:"excludes,omitempty"`
	Includes         []string `yaml:"includes,omitempty"`
	ExcludeRegex     []string `yaml:"excludeRegex,omitempty"`
	IncludeRegex     []string `yaml:"includeRegex,omitempty"`
	MinAge           int64    `yaml:"ignoreModifiedTimeLessThanSeconds,omitempty"`
	IgnoreEmptyFiles bool     `yaml:"ignoreEmptyFiles,omitempty"`
	Symlinks         string   `yaml:"symlinks,omitempty"`

	Overwrite string `yaml:"overwrite,omitempty"`
	Adopt     string `yaml:"adopt,omitempty"`
	Resend    bool   `yaml:"resend,omitempty"`
	Deletes   string `yaml:"deletes,omitempty"`

	StorageClass          string `yaml:"storageClass,omitempty"`
	ServerSideEncryption  string `yaml:"serverSideEncryption,omitempty"`
	EntireFileMD5Attached bool   `yaml:"entireFileMd5Attached,omitempty"`
	DropLongHeaders       bool   `yaml:"dropLongHeaders,omitempty"`

	SmallFileThreshold size   `yaml:"smallFileThreshold,omitempty"`
	PartSize           size   `yaml:"partSize,omitempty"`
	Concurrency        int64  `yaml:"concurrency,omitempty"`
	Bandwidth          string `yaml:"bandwidth,omitempty"`
	RequestsPerSecond  int64  `yaml:"requestsPerSecond,omitempty"`
	Window             string `yaml:"window,omitempty"`
	RescanInterval     string `yaml:"rescanInterval,omitempty"`
	AuditInterval      string `yaml:"auditInterval,omitempty"`
	Retries            int64  `yaml:"retries,omitempty"`

	COSResultDir      string `yaml:"cosResultDir,omitempty"`
	COSErrorLog       string `yaml:"cosErrorLog,omitempty"`
	OsstransferLogDir string `yaml:"osstransferLogDir,omitempty"`
}

type size int64

const (
	mib size = 1 << 20
	// The bounds of a part, and the upper one of a single request's body.
	minPart, maxPart = 5 * mib, 5 << 30
)

func (s size) MarshalText() ([]byte, error) {
	if s%mib == 0 {
		return fmt.Appendf(nil, "%dMiB", s/mib), nil
	}
	return fmt.Appendf(nil, "%dB", s), nil
}

// setSizes brings them within S3's limits, where the vendors' own APIs take smaller parts.
func (j *Job) setSizes(threshold, part int64) {
	j.SmallFileThreshold = min(size(threshold), maxPart)
	if part > 0 {
		j.PartSize = min(max(size(part), minPart), maxPart)
	}
}

// Override writes in what --endpoint and its like, and --exclude, would do to the job.
func (d *Document) Override(given Remote, excludes []string) {
	job := &d.Jobs[0]
	job.Excludes = append(job.Excludes, excludes...)
	for name, remote := range d.Remotes {
		// As when it is loaded, the source's remote counts only if a destination has none.
		toRemote := func(location string) bool { return strings.HasPrefix(location, name+"://") }
		if len(d.Remotes) == 1 || slices.ContainsFunc(job.Destination, toRemote) {
			remote.Endpoint = cmp.Or(given.Endpoint, remote.Endpoint)
			remote.Provider = cmp.Or(given.Provider, remote.Provider)
			remote.Region = cmp.Or(given.Region, remote.Region)
			d.Remotes[name] = remote
		}
	}
}
