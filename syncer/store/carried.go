package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"sync-agent/state/entry"
)

// UserPrefix comes before a name of Meta.User wherever it stands among headers.
const UserPrefix = "x-amz-meta-"

// Tags are an object's, by key. A copy with nil Tags keeps its original's, if the server does that.
type Tags map[string]string

// TagsName stands for them in Meta.Lost.
const TagsName = "tags"

// Storage is how a bucket keeps an object. What is empty is left to the job's settings and the bucket's.
type Storage struct {
	Class      string
	Encryption string
	KMSKeyID   string
	// Imported is set if Class is that of another bucket's object.
	Imported bool
	// HadKMSKey is set if that object is under a KMS key, which stays with its bucket.
	HadKMSKey bool
}

func (s Storage) UsesKMS() bool { return strings.Contains(strings.ToLower(s.Encryption), "kms") }

// LoadTags fills in Tags. If the server will not give them, they are Lost.
func (m *Meta) LoadTags(ctx context.Context) error {
	if m.ReadTags == nil {
		return nil
	}
	tags, err := m.ReadTags(ctx)
	switch {
	case errors.Is(err, ErrDenied), errors.Is(err, ErrRejected):
		m.Lose(TagsName)
	case err != nil:
		return err
	}
	m.ReadTags = nil
	m.addTags(tags)
	return nil
}

// addTags leaves the tags that the metadata has already as they are.
func (m *Meta) addTags(tags Tags) {
	if len(tags) == 0 {
		return
	}
	merged := maps.Clone(tags)
	maps.Copy(merged, m.Tags)
	m.Tags = merged
}

// Lose notes what the object will lack. Copies of the Meta do not see it.
func (m *Meta) Lose(names ...string) {
	lost := slices.Concat(m.Lost, names)
	slices.Sort(lost)
	m.Lost = slices.Compact(lost)
}

// IsOwnMeta reports whether the agent writes the user metadata of that name.
func IsOwnMeta(name string) bool {
	switch name {
	case metaModTime, metaMode, metaUID, metaGID, metaMD5, metaMD5Base64:
		return true
	}
	return strings.HasPrefix(name, "sync-")
}

// Inherit takes from an earlier object with the same bytes all that the metadata lacks, but for what
// described that object's file or came from a rule. The earlier object's tags must be loaded.
// With keepsType, its Content-Type also beats one that follows from the name.
func (m *Meta) Inherit(earlier *Meta, keepsType bool) {
	m.Headers = cloneOrMake(m.Headers)
	for name, value := range earlier.Headers {
		takes := m.Headers[name] == ""
		if name == contentTypeHeader {
			takes = !isUnknownType(value) && (keepsType || isUnknownType(m.Headers[name]))
		}
		if takes && !earlier.IsGiven(name) && !m.IsGiven(name) {
			m.Headers[name] = value
		}
	}
	m.inheritUser(earlier)
	m.inheritTags(earlier)
	if earlier.Storage.Class != "" && !earlier.IsGiven(ClassName) && !m.IsGiven(ClassName) {
		m.Storage.Class = earlier.Storage.Class
		m.Storage.Imported = false
	}
	m.Storage.Encryption = earlier.Storage.Encryption
	m.Storage.KMSKeyID = earlier.Storage.KMSKeyID
	m.Lose(earlier.Lost...)
}

// inheritUser also takes the earlier object's attributes if the metadata states none, as that of a download does not.
func (m *Meta) inheritUser(earlier *Meta) {
	statesNone := m.Attrs().Mode == 0
	for name, value := range earlier.User {
		isAttribute := slices.Contains([]string{metaMode, metaUID, metaGID, metaXattrs}, name)
		takes := !IsOwnMeta(name) || isAttribute && statesNone
		if _, has := m.User[name]; takes && !has && !earlier.IsGiven(UserPrefix+name) {
			m.User[name] = value
		}
	}
}

func (m *Meta) inheritTags(earlier *Meta) {
	if m.Tags == nil && len(earlier.Tags) > 0 {
		m.Tags = Tags{} // or a copy would bring along those that are left out here
	}
	tags := maps.Clone(earlier.Tags)
	maps.DeleteFunc(tags, func(key, _ string) bool { return earlier.IsGiven(tagName(key)) })
	m.addTags(tags)
}

// Lacks names the other's headers and foreign metadata that an object does not have, and its tags if it has fewer.
func (m Meta) Lacks(other Meta) (names []string) {
	for name, value := range other.Headers {
		saysNothing := name == contentTypeHeader && isUnknownType(value)
		if m.Headers[name] != value && !saysNothing {
			names = append(names, name)
		}
	}
	for name, value := range other.User {
		if found, has := m.User[name]; !IsOwnMeta(name) && (!has || found != value) {
			names = append(names, UserPrefix+name)
		}
	}
	if m.TagCount < max(other.TagCount, len(other.Tags)) {
		names = append(names, TagsName)
	}
	return names
}

// HeaderChange is how the headers and tags that an object is to have differ from those of the one that it is copied from.
type HeaderChange uint8

const (
	SameHeaders HeaderChange = iota
	OtherHeaders
	// FewerHeaders is for an object that is copied onto itself, and is to lose one.
	FewerHeaders
)

// ChangeFrom leaves out a type that only follows from a name. The original's tags must be loaded.
func (m Meta) ChangeFrom(original Meta, ontoItself bool) HeaderChange {
	ours := cloneOrMake(m.Headers)
	theirs := cloneOrMake(original.Headers)
	if !m.IsGiven(contentTypeHeader) && !original.IsGiven(contentTypeHeader) {
		delete(ours, contentTypeHeader)
		delete(theirs, contentTypeHeader)
	}
	for name := range theirs {
		if ours[name] == "" && ontoItself {
			return FewerHeaders
		}
	}
	if !maps.Equal(ours, theirs) || len(m.Tags) < len(original.Tags) {
		return OtherHeaders
	}
	return SameHeaders
}

func cloneOrMake(values map[string]string) map[string]string {
	clone := make(map[string]string, len(values))
	maps.Copy(clone, values)
	return clone
}

// HasLegacy reports whether the object of a path has anything that Inherit would take.
func (m Meta) HasLegacy(path entry.Path) bool {
	heir := Meta{Headers: map[string]string{contentTypeHeader: TypeByName(path)}, User: map[string]string{}}
	heir.Describe(&entry.Entry{Attrs: entry.Attrs{Mode: entry.ModeFile}})
	plain := heir.Sum()
	heir.Inherit(&m, true)
	return heir.Sum() != plain || heir.Storage != Storage{} || m.ReadTags != nil || m.MD5() != nil
}
