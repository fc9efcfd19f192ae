package store

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
)

// Given is what a job's rules give an object.
type Given struct {
	Headers      map[string]string `json:",omitempty"` // as in Meta
	User         map[string]string `json:",omitempty"`
	Tags         Tags              `json:",omitempty"`
	StorageClass string            `json:",omitempty"`
}

const (
	// MetaGiven holds Given.Stamp. By it a changed rule is noticed, and what a rule gave is told from what the object had.
	MetaGiven = "sync-headers"
	// ClassName stands for the storage class in a stamp.
	ClassName = "storage-class"

	tagPrefix = "tag:"
)

func tagName(key string) string { return tagPrefix + url.QueryEscape(key) }

// Stamp is a sum of the values, and then their names. It is empty if nothing is given.
func (g Given) Stamp() string {
	if len(g.Headers)+len(g.User)+len(g.Tags) == 0 && g.StorageClass == "" {
		return ""
	}
	values := map[string]string{}
	for name, value := range g.Headers {
		values[strings.ToLower(name)] = value
	}
	for name, value := range g.User {
		values[UserPrefix+name] = value
	}
	for key, value := range g.Tags {
		values[tagName(key)] = value
	}
	if g.StorageClass != "" {
		values[ClassName] = g.StorageClass
	}
	names := slices.Sorted(maps.Keys(values))
	sum := xxh3.New()
	for _, name := range names {
		fmt.Fprintf(sum, "%s=%s\n", name, values[name])
	}
	return strconv.FormatUint(sum.Sum64(), 36) + " " + strings.Join(names, " ")
}

// Leaves is what is left of a limit on metadata. Zero is no limit.
func (g Given) Leaves(limit int) int {
	stamp := g.Stamp()
	if limit == 0 || stamp == "" {
		return limit
	}
	limit -= len(UserPrefix) + len(MetaGiven) + len(stamp)
	for name, value := range g.User {
		limit -= len(UserPrefix) + len(name) + len(value)
	}
	return max(limit, 1)
}

// Give puts what the rules give in place of what the metadata has.
func (m *Meta) Give(given Given) {
	if given.Tags != nil {
		m.Tags = cloneOrMake(m.Tags)
		maps.Copy(m.Tags, given.Tags)
	}
	stamp := given.Stamp()
	if stamp == "" {
		return
	}
	m.Headers = cloneOrMake(m.Headers)
	maps.Copy(m.Headers, given.Headers)
	maps.Copy(m.User, given.User)
	m.User[MetaGiven] = stamp
	if given.StorageClass != "" {
		m.Storage.Class = given.StorageClass
		m.Storage.Imported = false
	}
}

// IsGiven reports whether a rule gave the header of that name, or the class.
func (m Meta) IsGiven(name string) bool {
	return slices.Contains(strings.Fields(m.User[MetaGiven]), strings.ToLower(name))
}

// HasGivenTags reports whether a rule gave any of the tags.
func (m Meta) HasGivenTags() bool { return strings.Contains(m.User[MetaGiven], " "+tagPrefix) }
