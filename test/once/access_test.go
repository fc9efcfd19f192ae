package once

import (
	"encoding/binary"
	"os"
	"syscall"
	"testing"

	"sync-agent/test/rig"
)

// setACL gives our own user an entry with these permissions, and leaves the mode at 0755.
func setACL(t *testing.T, path string, permissions uint16) {
	t.Helper()
	type grant struct {
		Tag, Permissions uint16
		ID               uint32
	}
	const version, owner, user, group, mask, other = 2, 0x01, 0x02, 0x04, 0x10, 0x20
	acl, err := binary.Append(binary.LittleEndian.AppendUint32(nil, version), binary.LittleEndian,
		[]grant{{owner, 7, 0}, {user, permissions, uint32(os.Getuid())}, {group, 5, 0}, {mask, 5, 0}, {other, 5, 0}})
	rig.Must(t, err)
	rig.Must(t, syscall.Setxattr(path, "system.posix_acl_access", acl, 0))
}

func TestOnceCarriesOverAChangeToAnACLAlone(t *testing.T) {
	t.Parallel()
	j := rig.NewJobOn(t, rig.NewFullFeaturedBucket(t), nil)
	rig.Tmpfs(t, j.Source.Root, rig.MiB) // it has ACLs
	j.Source.Write(rig.Files{"d/f": "x"})
	j.Source.Chmod("d/f", 0o755)
	j.WantSync(rig.Counts{OK: 1})
	stored := map[string]string{}
	for _, permissions := range []uint16{0, 4} {
		setACL(t, j.Source.Path("d"), permissions)
		setACL(t, j.Source.Path("d/f"), permissions)
		j.WantSync(rig.Counts{OK: 1})
		for _, name := range []string{"d/", "d/f"} {
			before := stored[name]
			stored[name] = j.Metadata(name)["sync-xattrs"]
			if stored[name] == before {
				t.Fatalf("%s still has the extended attributes %q", name, before)
			}
		}
	}
	j.WantSync(rig.Counts{Skip: 1})
}
