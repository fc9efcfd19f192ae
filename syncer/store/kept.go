package store

import (
	"maps"
	"os/user"
	"strconv"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"sync-agent/state/entry"
)

// KeptBy puts the metadata in the terms of a destination, so that it can equal what that says of the file later.
// This machine's accounts translate between owners' numbers and their names, as they do for tar.
func (m Meta) KeptBy(destination Traits) Meta {
	needsNumbers := destination.Hierarchical && !destination.OwnersByName && m.User[metaOwners] != ""
	if !needsNumbers && !destination.OwnersByName && destination.TimeGrain == 0 {
		return m
	}
	attrs := m.Attrs()
	switch {
	case needsNumbers:
		attrs = withNumbers(attrs)
	case destination.OwnersByName:
		attrs = withNames(attrs)
	}
	kept := Meta{Headers: m.Headers, User: map[string]string{}, Xattrs: attrs.Xattrs}
	maps.Copy(kept.User, m.User)
	kept.setOwners(&attrs)
	if attrs.Mode != 0 {
		kept.setMode(attrs.Mode)
	}
	if m.XattrsLost() {
		kept.LoseXattrs()
	}
	if modTime, stated := m.ModTime(); stated {
		modTime.Nsec -= modTime.Nsec % int32(max(destination.TimeGrain, 1))
		kept.SetModTime(modTime)
	}
	return kept
}

// withNames also drops the bits that would have a program run under an owner's number.
func withNames(attrs entry.Attrs) entry.Attrs {
	if attrs.Owners == "" {
		attrs.Owners = entry.OwnersOf(nameOf(userName, attrs.UID), nameOf(groupName, attrs.GID))
	}
	attrs.UID = UnknownID
	attrs.GID = UnknownID
	attrs.Mode &^= entry.ModeSetIDs
	return attrs
}

func withNumbers(attrs entry.Attrs) entry.Attrs {
	owner, group := attrs.Owners.Names()
	attrs.UID = numberOf(userID, owner)
	attrs.GID = numberOf(groupID, group)
	attrs.Owners = ""
	return attrs
}

// nameOf lets a number that has no account be its own name.
func nameOf(kind accountField, id uint32) string {
	if id == UnknownID {
		return ""
	}
	number := strconv.FormatUint(uint64(id), 10)
	if name := lookUp(accountQuery{wanted: kind, of: number}); name != "" {
		return name
	}
	return number
}

func numberOf(kind accountField, name string) uint32 {
	for _, text := range []string{lookUp(accountQuery{wanted: kind, of: name}), name} {
		if id, err := strconv.ParseUint(text, 10, 32); err == nil {
			return uint32(id)
		}
	}
	return UnknownID
}

type accountField uint8

const (
	userName accountField = iota
	groupName
	userID
	groupID
)

type accountQuery struct {
	wanted accountField
	of     string
}

// accounts spare each file a read of /etc/passwd.
var accounts = sync.OnceValue(func() *lru.Cache[accountQuery, string] {
	cache, _ := lru.New[accountQuery, string](4096) // only a wrong size fails
	return cache
})

// lookUp is empty if there is no such account.
func lookUp(query accountQuery) string {
	answer, cached := accounts().Get(query)
	if !cached {
		answer = query.ask()
		accounts().Add(query, answer)
	}
	return answer
}

func (q accountQuery) ask() string {
	switch q.wanted {
	case userName:
		if found, err := user.LookupId(q.of); err == nil {
			return found.Username
		}
	case groupName:
		if found, err := user.LookupGroupId(q.of); err == nil {
			return found.Name
		}
	case userID:
		if found, err := user.Lookup(q.of); err == nil {
			return found.Uid
		}
	case groupID:
		if found, err := user.LookupGroup(q.of); err == nil {
			return found.Gid
		}
	}
	return ""
}
