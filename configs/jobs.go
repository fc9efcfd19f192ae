package configs

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"sync-agent/state/entry"
)

// addJobs makes a job for each of the destinations, or one without any if sourceOnly is set.
func (c *Config) addJobs(settings Settings, sourceOnly bool) error {
	if err := settings.validate(sourceOnly); err != nil {
		return err
	}
	settings.dropEmptyCommands()
	if err := c.shareTotals(&settings); err != nil {
		return err
	}
	c.AddOwnPaths(settings.ownPaths()...)
	source, err := c.resolver.locate(settings.Source)
	if err != nil {
		return err
	}
	excludes, err := settings.excludePatterns()
	if err != nil {
		return err
	}
	job := Job{
		Settings:        settings,
		From:            source,
		Group:           cmp.Or(settings.Name, filepath.Base(source.String())),
		ExcludePatterns: excludes,
		IncludePatterns: patternsOf(settings.Includes, "includes"),
	}
	if err := job.vetPatterns(); err != nil {
		return err
	}
	job.Name = job.Group
	if sourceOnly {
		return c.addJob(job)
	}
	for i, destination := range settings.Destination {
		if len(settings.Destination) > 1 {
			job.Name = fmt.Sprintf("%s.%d", job.Group, i+1)
		}
		job.Destination = []string{destination}
		job.To, err = c.resolver.locate(destination)
		if err != nil {
			return err
		}
		if err := c.addJob(job); err != nil {
			return err
		}
	}
	return nil
}

// addJob fills in the job's remotes.
func (c *Config) addJob(job Job) (err error) {
	if job.To.Kind == List {
		return entry.Refusal("a list of URLs cannot be a destination", "swap SOURCE and DEST, or write an inventory with agent list")
	}
	job.From, err = c.resolver.withRemote(job.From, job.To)
	if err != nil {
		return err
	}
	job.To, err = c.resolver.withRemote(job.To, job.To)
	if err != nil {
		return err
	}
	if job.From.Kind == List && job.ListBase != "" {
		if _, err := c.LocateListed(&job, job.ListBase); err != nil {
			return fmt.Errorf("listBase: %w", err)
		}
	}
	c.Jobs = append(c.Jobs, job)
	return nil
}

const (
	minPartSize   = 5 << 20
	maxPartSize   = 5 << 30
	minMemory     = 32 << 20
	minRecordSize = 1 << 10
)

func (s *Settings) validate(sourceOnly bool) error {
	switch {
	case s.Source == "":
		return entry.Refusal("the source is missing or empty", "set it to a directory, REMOTE://BUCKET/PREFIX or urls:FILE")
	case len(s.Destination) == 0 && !sourceOnly, slices.Contains(s.Destination, ""):
		return entry.Refusal("the destination is missing or empty", "set it to REMOTE://BUCKET/PREFIX or a directory")
	case strings.ContainsFunc(s.Name, unicode.IsControl):
		return entry.Refusal("the name has control characters", "use plain text")
	case s.PartSize != 0 && (s.PartSize < minPartSize || s.PartSize > maxPartSize):
		return entry.Refusal("partSize is outside what S3 allows", "use 5MiB to 5GiB, or leave it out")
	case s.Memory != 0 && s.Memory < minMemory:
		return entry.Refusal("memory is too small to hold a few parts", "use 32MiB or more, or leave it out")
	case s.RecordSize < minRecordSize:
		return entry.Refusal("recordSize is too small to hold a few lines", "use 1KiB or more")
	case s.ThawDays == 0:
		return entry.Refusal("thawDays leaves no time to read a thawed object", "use 1 or more")
	case s.KMSKeyID != "" && !strings.HasPrefix(s.ServerSideEncryption, "aws:kms"):
		return entry.Refusal("kmsKeyId has no effect by itself", "set serverSideEncryption: aws:kms too")
	}
	if time.Duration(s.MaxLag) < time.Second {
		return entry.Refusal("maxLag is under a second", "set it to 1s or more; agent status --wait sends busy files at once")
	}
	return s.TimingSettings.validate()
}
