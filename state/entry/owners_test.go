package entry

import "testing"

func TestOwnersComeBackFromTheirStoredForm(t *testing.T) {
	acl := PackXattrs(map[string]string{UnreadACL: ""})
	for _, names := range [][2]string{{"", ""}, {"alice", "analysts"}, {"a:b&c=d", "Domain Users"}, {"张三", ""}} {
		for _, xattrs := range []Xattrs{"", acl} {
			attrs := Attrs{Owners: OwnersOf(names[0], names[1]), Xattrs: xattrs}
			owners, gotXattrs := SplitStoredXattrs(attrs.StoredXattrs())
			if user, group := owners.Names(); [2]string{user, group} != names || gotXattrs != xattrs {
				t.Errorf("%q and %q come back as %q, %q and %q", names, xattrs, user, group, gotXattrs)
			}
		}
	}
}

func TestAFileBehindAFolderOfOtherNamesIsClosed(t *testing.T) {
	file := Attrs{Mode: ModeFile | 0o664, Owners: "alice:staff"}
	for owners, want := range map[Owners]Attrs{
		"alice:staff":  {Mode: ModeFile | 0o660, Owners: "alice:staff"},
		"alice:admins": {Mode: ModeFile | 0o600, Owners: "alice:staff"},
		"bob:staff":    {Mode: ModeFile | 0o600},
	} {
		if got := file.Behind(Attrs{Mode: ModeDir | 0o750, Owners: owners}); got != want {
			t.Errorf("behind a folder of %s it has %+v, want %+v", owners, got, want)
		}
	}
}
