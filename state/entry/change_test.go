package entry

import (
	"encoding/hex"
	"reflect"
	"testing"
	"time"
)

// The packed form is stored in buckets, so it never changes.
func TestAChangeIsPackedAsTheManualSays(t *testing.T) {
	change := Change{
		Fate: Departed,
		At:   time.Unix(0, 1),
		Record: Record{
			Entry: Entry{
				Path: "\xff", Size: 2, ModTime: Time{Sec: -3, Nsec: 4}, Links: 5, Inode: 6, ChangeTime: Time{Sec: 7, Nsec: 8},
				Attrs: Attrs{Mode: ModeFile | 0o644, UID: 9, GID: 10, Xattrs: "x=y"},
			},
			Key: "%FF", DestETag: "e-2", VersionID: "v", Owner: "o", Checksum: Checksum{Algorithm: CRC64NVME, Sum: []byte{11}},
			PartSize: 12, Parts: []Digest{{13}}, Uploaded: time.Unix(14, 0), Gone: time.Unix(0, 15),
		},
	}
	const want = "03254646" + "01" + "02" + "00" + "00" + "01ff" + "04" + "0504" + "a48302" + "09" + "0a" + "05" + "06" + "0e08" +
		"03783d79" + "00" + "03652d32" + "02" + "010b" + "0176" + "016f" + "18" + "100d000000000000000000000000000000" + "1c" + "1e"
	packed := change.Pack(nil)
	if got := hex.EncodeToString(packed[1:]); got != want || int(packed[0]) != len(packed)-1 {
		t.Errorf("it is packed as\n%s, want\n%s", got, want)
	}
	split, err := SplitChanges(packed)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := split[0].Unpack(); err != nil || !reflect.DeepEqual(got, change) {
		t.Errorf("it comes back as %+v, %v", got, err)
	}
}
