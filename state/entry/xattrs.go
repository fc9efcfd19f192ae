package entry

import (
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Xattrs is a set of extended attributes, ACLs included, in the one spelling of
// a sorted query string, so that equal sets compare equal.
type Xattrs string

// PosixACL is the attribute that holds a file's own POSIX ACL.
const PosixACL = "system.posix_acl_access"

// aclNames are the attributes that grant or deny access beyond the mode.
var aclNames = []string{PosixACL, "system.posix_acl_default", "system.nfs4_acl", "security.NTACL"}

func ACLNames() []string { return slices.Clone(aclNames) }

// These stand in a set for attributes that could not be read. No file system is given them.
const (
	UnreadXattr = "system.sync-agent.unread"
	// UnreadACL counts as an ACL that cannot be set, so the file comes back closed to all but its owner.
	UnreadACL = "system.sync-agent.unread_acl"
)

func IsACL(name string) bool { return name == UnreadACL || slices.Contains(aclNames, name) }

// IsHostBound is true of the attributes that a machine's policy sets, and that mean nothing elsewhere.
func IsHostBound(name string) bool {
	return name == "security.selinux" || name == "security.ima" || name == "security.evm"
}

// Incomplete reports whether some of the file's attributes could not be read.
func (x Xattrs) Incomplete() bool {
	return strings.Contains(string(x), UnreadXattr) // with which both names begin
}

func PackXattrs(values map[string]string) Xattrs {
	if len(values) == 0 {
		return ""
	}
	query := make(url.Values, len(values))
	for name, value := range values {
		query.Set(name, value)
	}
	return Xattrs(query.Encode())
}

func (x Xattrs) Unpack() map[string]string {
	if x == "" {
		return nil
	}
	values := map[string]string{}
	for pair := range strings.SplitSeq(string(x), "&") {
		name, value, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name) // PackXattrs wrote it
		values[name], _ = url.QueryUnescape(value)
	}
	return values
}

// ACLs is the part of the set that decides access.
func (x Xattrs) ACLs() Xattrs {
	values := x.Unpack()
	maps.DeleteFunc(values, func(name, _ string) bool { return !IsACL(name) })
	return PackXattrs(values)
}
