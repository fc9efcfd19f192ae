package store

import (
	"maps"
	"strings"
	"testing"

	"sync-agent/state/entry"
)

// Metadata comes from whoever can write to the bucket.
func FuzzMetadata(f *testing.F) {
	f.Add("-1.5", "0100644", encodeXattrs("user.a=1"))
	f.Add("9223372036854775807.9999999999", "33188", "-")
	f.Fuzz(func(t *testing.T, modTime, mode, xattrs string) {
		meta := Meta{User: map[string]string{metaModTime: modTime, metaMode: mode, metaXattrs: xattrs}}
		if attrs := meta.Attrs(); attrs.Mode > 0o177777 || len(attrs.Xattrs) > maxXattrBytes {
			t.Errorf("read %+v", attrs)
		}
		if read, ok := meta.ModTime(); ok {
			meta.User[metaModTime] = formatTime(read)
			if again, _ := meta.ModTime(); again != read || read.Nsec < 0 || read.Nsec >= 1e9 {
				t.Errorf("%q reads as %v, and written again as %v", modTime, read, again)
			}
		}
	})
}

func FuzzXattrs(f *testing.F) {
	f.Add("user.a&b=c;", "\x00\xff+%41 ")
	f.Fuzz(func(t *testing.T, name, value string) {
		want := map[string]string{name: value, entry.PosixACL: ""}
		if got, ok := decodeXattrs(encodeXattrs(entry.PackXattrs(want))); !ok || !maps.Equal(got.Unpack(), want) {
			t.Errorf("%q came back as %q", want, got)
		}
	})
}

func TestXattrsThatInflatePastTheLimitCountAsLost(t *testing.T) {
	if meta := (Meta{User: map[string]string{metaXattrs: encodeXattrs(entry.Xattrs(strings.Repeat("a", maxXattrBytes+1)))}}); !meta.XattrsLost() {
		t.Error("they were read")
	}
}
