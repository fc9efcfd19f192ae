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

func isACL(name string) bool { return slices.Contains(aclNames, name) }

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
	maps.DeleteFunc(values, func(name, _ string) bool { return !isACL(name) })
	return PackXattrs(values)
}
