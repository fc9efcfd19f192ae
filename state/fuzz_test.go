package state

import "testing"

// A damaged row is refused, or else is some version like any other.
func FuzzStoredVersion(f *testing.F) {
	f.Add(appendVersion(nil, &extremeEntry))
	f.Fuzz(func(t *testing.T, packed []byte) {
		if read, err := unpackVersion("f", packed); err == nil {
			if again, err := unpackVersion("f", appendVersion(nil, &read)); err != nil || again != read {
				t.Errorf("%+v came back as %+v, %v", read, again, err)
			}
		}
	})
}
