package fusefs

import (
	"testing"

	"sync-agent/state/entry"
)

func TestAccessIsNarrowedAndNeverWidened(t *testing.T) {
	t.Parallel()
	with := func(xattr string) entry.Attrs {
		return entry.Attrs{Mode: 0o100664, UID: 7, GID: 8, Xattrs: entry.PackXattrs(map[string]string{xattr: "x"})}
	}
	for name, c := range map[string]struct {
		access    Access
		path      entry.Path
		attrs     entry.Attrs
		mode, uid uint32
	}{
		"a directory whose record is still to come": {Access{UID: 1, Shared: true}, "d/", entry.Attrs{}, 0o40700, 1},
		"an object of unknown owner":                {Access{UID: 1, Shared: true}, "f", entry.Attrs{}, 0o100600, 1},
		"a POSIX ACL that is enforced":              {Access{Shared: true, ACLs: true}, "f", with(posixACL), 0o100664, 7},
		"a POSIX ACL on an old kernel":              {Access{Shared: true}, "f", with(posixACL), 0o100600, 7},
		"an NFSv4 ACL":                              {Access{Shared: true, ACLs: true}, "f", with("system.nfs4_acl"), 0o100600, 7},
		"an NFSv4 ACL in a private view":            {Access{}, "f", with("system.nfs4_acl"), 0o100664, 7},
		"an attribute that is no ACL":               {Access{Shared: true}, "f", with("user.colour"), 0o100664, 7},
	} {
		got := c.access.Of(&Node{Record: entry.Record{Entry: entry.Entry{Path: c.path, Attrs: c.attrs}}})
		if got.Mode != c.mode || got.UID != c.uid {
			t.Errorf("%s: mode %o of user %d, want %o of %d", name, got.Mode, got.UID, c.mode, c.uid)
		}
	}
}
