package test

import (
	"encoding/binary"
	"os"
	"syscall"
	"testing"

	"sync-agent/test/rig"
)

// onceSetACL gives our own user an entry with these permissions, and leaves the mode at 0755.
func onceSetACL(t *testing.T, path string, permissions uint16) {
	t.Helper()
	type grant struct {
		Tag, Permissions uint16
		ID               uint32
	}
	const version, owner, user, group, mask, other = 2, 0x01, 0x02, 0x04, 0x10, 0x20
	acl, err := binary.Append(binary.LittleEndian.AppendUint32(nil, version), binary.LittleEndian,
		[]grant{{owner, 7, 0}, {user, permissions, uint32(os.Getuid())}, {group, 5, 0}, {mask, 5, 0}, {other, 5, 0}})
	onceCheck(t, err)
	onceCheck(t, syscall.Setxattr(path, "system.posix_acl_access", acl, 0))
}

func TestOnceCarriesOverAChangeToAnACLAlone(t *testing.T) {
	t.Parallel()
	j := newOnceJobOn(t, onceFullBucket(t), nil)
	rig.Tmpfs(t, j.source.Root, rig.MiB) // it has ACLs
	j.source.Write(rig.Files{"d/f": "x"})
	j.source.Chmod("d/f", 0o755)
	j.want(rig.Counts{OK: 1})
	stored := map[string]string{}
	for _, permissions := range []uint16{0, 4} {
		onceSetACL(t, j.source.Path("d"), permissions)
		onceSetACL(t, j.source.Path("d/f"), permissions)
		j.want(rig.Counts{OK: 1})
		for _, name := range []string{"d/", "d/f"} {
			before := stored[name]
			if stored[name] = j.metadata(name)["sync-xattrs"]; stored[name] == before {
				t.Fatalf("%s still has the extended attributes %q", name, before)
			}
		}
	}
	j.want(rig.Counts{Skip: 1})
}
