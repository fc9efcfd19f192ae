package entry

import (
	"net/url"
	"strings"
)

// Owners are a file's owner and group by name, as HDFS has them: "user:group", each escaped as in a query.
// They are empty where a file system goes by numbers.
type Owners string

// OwnersOf takes an empty name for one that is not known.
func OwnersOf(user, group string) Owners {
	if user == "" && group == "" {
		return ""
	}
	return Owners(url.QueryEscape(user) + ":" + url.QueryEscape(group))
}

// Names gives an empty name for one that is not escaped rightly.
func (o Owners) Names() (user, group string) {
	user, group, _ = strings.Cut(string(o), ":")
	user, _ = url.QueryUnescape(user)
	group, _ = url.QueryUnescape(group)
	return user, group
}

// ownersXattr stands for the owners among stored attributes. No file system has an attribute of this name.
const ownersXattr = "system.sync-agent.owners="

// StoredXattrs is the text that a state and a catalog keep: the extended attributes, after any owners.
func (a *Attrs) StoredXattrs() string {
	switch {
	case a.Owners == "":
		return string(a.Xattrs)
	case a.Xattrs == "":
		return ownersXattr + string(a.Owners)
	}
	return ownersXattr + string(a.Owners) + "&" + string(a.Xattrs)
}

// SplitStoredXattrs undoes StoredXattrs.
func SplitStoredXattrs(text string) (Owners, Xattrs) {
	rest, hasOwners := strings.CutPrefix(text, ownersXattr)
	if !hasOwners {
		return "", Xattrs(text)
	}
	owners, xattrs, _ := strings.Cut(rest, "&")
	if owners == "" {
		return "", Xattrs(text)
	}
	return Owners(owners), Xattrs(xattrs)
}
