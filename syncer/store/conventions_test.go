package store

import (
	"testing"

	"sync-agent/state/entry"
)

type userMeta = map[string]string

func TestEachToolsAttributesAreRead(t *testing.T) {
	const nobody = UnknownID
	attrs := func(mode, uid, gid uint32, xattrs entry.Xattrs) entry.Attrs {
		return entry.Attrs{Mode: mode, UID: uid, GID: gid, Xattrs: xattrs}
	}
	none := attrs(0, nobody, nobody, "")
	fine := entry.Time{Sec: 1577934245, Nsec: 12345678}
	whole := entry.Time{Sec: 1577934245}
	// user::rwx user:77:r-- group::r-x mask::r-x other::r-x, and the same after chmod 700.
	const namedACL = "%7B%22system.posix_acl_access%22%3A%22AgAAAAEABwD/////AgAEAE0AAAAEAAUA/////xAABQD/////IAAFAP////8%3D%22%7D"
	closedACL := entry.PackXattrs(userMeta{entry.PosixACL: "\x02\x00\x00\x00" + "\x01\x00\x07\x00\xff\xff\xff\xff" + "\x02\x00\x04\x00M\x00\x00\x00" +
		"\x04\x00\x05\x00\xff\xff\xff\xff" + "\x10\x00\x00\x00\xff\xff\xff\xff" + "\x20\x00\x00\x00\xff\xff\xff\xff"})
	const plainACL = "%7B%22system.posix_acl_access%22%3A%22AgAAAAEABgD/////BAAEAP////8gAAAA/////w%3D%3D%22%2C%22user.bin%22%3A%22AP8K%22%7D"

	for name, test := range map[string]struct {
		user        userMeta
		contentType string
		want        entry.Attrs
		time        entry.Time
		lost        bool
	}{
		"s3fs, a file":                 {user: userMeta{"mode": "33184", "uid": "1", "gid": "2", "mtime": "1577934245"}, want: attrs(0o100640, 1, 2, ""), time: whole},
		"s3fs, a link":                 {user: userMeta{"mode": "41471"}, want: attrs(0o120777, nobody, nobody, "")},
		"s3fs, a folder without type":  {user: userMeta{"mode": "448"}, contentType: "application/x-directory; charset=UTF-8", want: attrs(0o40700, nobody, nobody, "")},
		"s3fs, a pipe":                 {user: userMeta{"mode": "4516"}, want: none},
		"s3fs, an ACL and a chmod":     {user: userMeta{"mode": "33216", "xattr": namedACL}, want: attrs(0o100700, nobody, nobody, closedACL)},
		"s3fs, an ACL that is a mode":  {user: userMeta{"mode": "33152", "xattr": plainACL}, want: attrs(0o100600, nobody, nobody, "user.bin=%00%FF%0A")},
		"s3fs, a host's label":         {user: userMeta{"mode": "33152", "xattr": `{"security.selinux":"eA=="}`}, want: attrs(0o100600, nobody, nobody, "")},
		"s3fs, damaged xattrs":         {user: userMeta{"mode": "33188", "xattr": "%7B%22a"}, want: attrs(0o100644, nobody, nobody, ""), lost: true},
		"a mode of no known base":      {user: userMeta{"mode": "700"}, want: none},
		"rclone":                       {user: userMeta{"mtime": "1577934245.012345678", "note": "x"}, want: none, time: fine},
		"rclone --metadata":            {user: userMeta{"mode": "104755", "btime": "x", "sync-copier": "j", "note": "=?UTF-8?B?w6k=?="}, want: attrs(0o104755, nobody, nobody, "user.note=%C3%A9")},
		"a sticky folder in octal":     {user: userMeta{"mode": "41777"}, want: attrs(0o41777, nobody, nobody, "")},
		"s3cmd":                        {user: userMeta{"s3cmd-attrs": "atime:1/gid:2/gname:bin/mode:35309/mtime:1577934245/uid:1"}, want: attrs(0o104755, 1, 2, ""), time: whole},
		"s3cmd, and a copy's time":     {user: userMeta{"s3cmd-attrs": "mode:33188/mtime:1577934245", "mtime": "9"}, want: attrs(0o100644, nobody, nobody, ""), time: whole},
		"s3cmd, absurd":                {user: userMeta{"s3cmd-attrs": "mode:99999999/mtime:x/uid:-1//:"}, want: none},
		"mc":                           {user: userMeta{"mc-attrs": "gid:2/mode:33184/mtime:1577934245#12345678/uid:1", "user.a": "b", "c": "d"}, want: attrs(0o100640, 1, 2, "user.a=b"), time: fine},
		"mc, absurd":                   {user: userMeta{"mc-attrs": "mode:33184/mtime:1#1000000000/uid:4294967296"}, want: attrs(0o100640, nobody, nobody, "")},
		"DataSync":                     {user: userMeta{"file-permissions": "100640", "file-owner": "1", "file-group": "2", "file-mtime": "1577934245012345678ns"}, want: attrs(0o100640, 1, 2, ""), time: fine},
		"DataSync, a link":             {user: userMeta{"file-permissions": "0120777"}, want: attrs(0o120777, nobody, nobody, "")},
		"a gateway, with no type":      {user: userMeta{"file-permissions": "0644", "file-mtime": "1577934245000"}, want: attrs(0o100644, nobody, nobody, ""), time: whole},
		"the agent, over another tool": {user: userMeta{"mode": "0100600", "xattr": plainACL, "note": "x", "s3cmd-attrs": "mode:33188/uid:1"}, want: attrs(0o100600, nobody, nobody, "")},
	} {
		meta := Meta{User: test.user, Headers: map[string]string{"Content-Type": test.contentType}}
		if got := meta.Attrs(); got != test.want {
			t.Errorf("%s: mode %o, %+v; want mode %o, %+v", name, got.Mode, got, test.want.Mode, test.want)
		}
		if got, dated := meta.ModTime(); got != test.time || dated != (test.time != entry.Time{}) {
			t.Errorf("%s: the time is %v (%t), want %v", name, got, dated, test.time)
		}
		if meta.XattrsLost() != test.lost {
			t.Errorf("%s: XattrsLost is %t", name, !test.lost)
		}
	}
}

func TestAToolThatKeepsWholeSecondsAgreesWithItsFile(t *testing.T) {
	file := Meta{User: userMeta{"mode": "0100644", "uid": "1", "gid": "2", "mtime": "100.500000000"}}
	for attrs, same := range map[[2]string]bool{
		{"s3cmd-attrs", "gid:2/mode:33188/mtime:100/uid:1"}: true,
		{"s3cmd-attrs", "gid:2/mode:33188/mtime:101/uid:1"}: false,
		{"s3cmd-attrs", "gid:2/mode:33152/mtime:100/uid:1"}: false,
		{"mc-attrs", "gid:2/mode:33188/mtime:100/uid:1"}:    false,
	} {
		if object := (Meta{User: userMeta{attrs[0]: attrs[1]}}); object.SameAttrs(file) != same {
			t.Errorf("%s: SameAttrs is %t", attrs, !same)
		}
	}
}

func FuzzOtherToolsMetadata(f *testing.F) {
	f.Add("33188", "mode:33188/mtime:1#2", `{"system.posix_acl_access":"AgAAAAE="}`, "1ns")
	f.Fuzz(func(t *testing.T, mode, packed, xattr, modTime string) {
		meta := Meta{User: userMeta{"mode": mode, "mc-attrs": packed, "xattr": xattr, "file-mtime": modTime}}
		read, _ := meta.ModTime()
		if attrs := meta.Attrs(); attrs.Mode != ifStorable(attrs.Mode) || read.Nsec < 0 || read.Nsec >= 1e9 {
			t.Errorf("read %+v and %v", attrs, read)
		}
	})
}
