package configs

import (
	"sync-agent/state/entry"
)

// ListSettings are for a source that is a list.
type ListSettings struct {
	ListBase  string `key:"listBase" path:"location"`
	ListStrip uint16 `key:"listStrip"`
}

// LocateListed reads a place that a job's list refers to. Flags such as --endpoint
// apply to it as they would to a source.
func (c *Config) LocateListed(job *Job, text string) (Location, error) {
	location, err := c.locate(text)
	switch {
	case err != nil:
	case location.Kind == List:
		err = entry.Refusal("a list cannot be the base of another", "name a directory or REMOTE://BUCKET/PREFIX")
	case job.To.Kind != Bucket || job.To.RemoteName == location.RemoteName:
		err = c.override(&location, c.overrides...)
	}
	return location, err
}
