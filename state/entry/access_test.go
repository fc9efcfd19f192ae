package entry

import "testing"

type user struct{ uid, gid uint32 }

func (u user) bits(a Attrs) uint32 {
	switch {
	case u.uid == a.UID:
		return a.Mode >> 6 & 7
	case u.gid == a.GID:
		return a.Mode >> 3 & 7
	}
	return a.Mode & 7
}

func TestAFileIsNoMoreOpenWithoutItsFolderThanBehindIt(t *testing.T) {
	stillOpen := 0
	for _, folderMode := range []uint32{0o700, 0o710, 0o750, 0o770, 0o705, 0o701} {
		for fileMode := range uint32(0o1000) {
			for _, owner := range []user{{1, 1}, {1, 2}, {2, 1}, {2, 2}} {
				folder := Attrs{Mode: ModeDir | folderMode, UID: 1, GID: 1}
				file := Attrs{Mode: ModeFile | fileMode, UID: owner.uid, GID: owner.gid}
				closed := file.Behind(folder)
				for _, u := range []user{{1, 1}, {1, 3}, {2, 1}, {2, 2}, {3, 1}, {3, 2}, {3, 3}} {
					had := u.bits(file)
					if u.uid == file.UID {
						had = 7 // an owner can change the mode
					}
					if u.bits(folder)&1 == 0 {
						had = 0
					}
					has := u.bits(closed)
					if has&^had != 0 {
						t.Fatalf("%+v has %o of %+v, and had %o of %+v in a folder of mode %o", u, has, closed, had, file, folderMode)
					}
					stillOpen += int(has)
				}
			}
		}
	}
	if stillOpen == 0 {
		t.Error("nobody can use any file")
	}
}
