package configs

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"sync-agent/state/entry"
	"sync-agent/watcher/filter"
)

// addJobs makes a job for each of the destinations.
func (c *Config) addJobs(settings Settings, sourceOnly bool) (err error) {
	job := Job{Settings: settings}
	if err := settings.validate(sourceOnly); err != nil {
		return err
	}
	if err := c.shareTotals(&settings); err != nil {
		return err
	}
	c.AddOwnPaths(settings.ownPaths()...)
	if job.From, err = c.locate(settings.Source); err != nil {
		return err
	}
	if err := job.readPatterns(); err != nil {
		return err
	}
	job.Group = cmp.Or(settings.Name, filepath.Base(job.From.String()))
	if sourceOnly {
		job.Name = job.Group
		err = c.override(&job.From, c.overrides...)
		c.Jobs = append(c.Jobs, job)
		return err
	}
	for i, destination := range settings.Destination {
		one := job
		if one.Name, one.Destination = job.Group, settings.Destination[i:i+1]; len(settings.Destination) > 1 {
			one.Name = fmt.Sprintf("%s.%d", job.Group, i+1)
		}
		if one.To, err = c.locate(destination); err != nil {
			return err
		}
		if one.To.Kind == List {
			return entry.Refusal("a list of URLs cannot be a destination", "swap SOURCE and DEST, or write an inventory with agent list")
		}
		// Flags are for the destination's remote, and for the source's if that is the same or the only one.
		var ofSource []layer
		if one.To.Kind != Bucket || one.To.RemoteName == one.From.RemoteName {
			ofSource = c.overrides
		}
		if err := cmp.Or(c.override(&one.From, ofSource...), c.override(&one.To, c.overrides...)); err != nil {
			return err
		}
		c.Jobs = append(c.Jobs, one)
	}
	return nil
}

func (s *Settings) validate(sourceOnly bool) error {
	const mib = 1 << 20
	switch {
	case s.Source == "":
		return entry.Refusal("the source is missing or empty", "set it to a directory, REMOTE://BUCKET/PREFIX or urls:FILE")
	case len(s.Destination) == 0 && !sourceOnly, slices.Contains(s.Destination, ""):
		return entry.Refusal("the destination is missing or empty", "set it to REMOTE://BUCKET/PREFIX or a directory")
	case strings.ContainsFunc(s.Name, unicode.IsControl):
		return entry.Refusal("the name has control characters", "use plain text")
	case s.PartSize != 0 && (s.PartSize < 5*mib || s.PartSize > 5<<30):
		return entry.Refusal("partSize is outside what S3 allows", "use 5MiB to 5GiB, or leave it out")
	case s.Memory < 32*mib:
		return entry.Refusal("memory is too small to hold a few parts", "use 32MiB or more")
	case s.RecordSize < 1<<10:
		return entry.Refusal("recordSize is too small to hold a few lines", "use 1KiB or more")
	case s.KMSKeyID != "" && !strings.HasPrefix(s.ServerSideEncryption, "aws:kms"):
		return entry.Refusal("kmsKeyId has no effect by itself", "set serverSideEncryption: aws:kms too")
	}
	return s.TimingSettings.validate()
}

func (j *Job) readPatterns() error {
	naming, err := entry.NewNaming(j.NameEncoding)
	if err != nil {
		return err
	}
	for _, path := range j.ExcludeFrom {
		text, err := ReadText(path)
		if err != nil {
			return fmt.Errorf("read excludeFrom: %w", err)
		}
		for i, line := range strings.Split(text, "\n") {
			origin := fmt.Sprintf("%s, line %d", path, i+1)
			// As it stands, such a line would miss the UTF-8 name that it means.
			if !utf8.ValidString(line) && j.NameEncoding == "" && !strings.HasPrefix(line, "#") {
				return entry.Refusal(origin+" is not UTF-8", "save the file as UTF-8, or set nameEncoding to its character set")
			}
			j.ExcludePatterns = append(j.ExcludePatterns, filter.Pattern{Text: string(naming.Spell(entry.Path(line))), Origin: origin})
		}
	}
	j.ExcludePatterns = append(j.ExcludePatterns, patternsOf(j.Excludes, "excludes")...)
	j.IncludePatterns = patternsOf(j.Includes, "includes")
	return nil
}

// patternsOf takes a block of lines too, but a single "#name#" is a name and no comment.
func patternsOf(items []string, origin string) (patterns []filter.Pattern) {
	for _, item := range items {
		if strings.HasPrefix(item, "#") && !strings.Contains(item, "\n") {
			item = `\` + item
		}
		for line := range strings.SplitSeq(item, "\n") {
			patterns = append(patterns, filter.Pattern{Text: line, Origin: origin})
		}
	}
	return patterns
}
