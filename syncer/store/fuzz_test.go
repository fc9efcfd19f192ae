package store

import "testing"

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
