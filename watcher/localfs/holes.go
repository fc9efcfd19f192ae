package localfs

import (
	"bytes"
	"os"
)

// minHoleBytes keeps small runs of zeros from scattering a file over the disk.
const minHoleBytes = 64 << 10

// Section writes a range of a draft, and makes holes of long runs of zeros. A sparse
// file can be far larger than any disk, and an object does not say that it was one.
type Section struct {
	file   *os.File
	offset int64
	inHole bool
}

func (d *Draft) Section(offset int64) *Section { return &Section{file: d.file, offset: offset} }

func (s *Section) Write(p []byte) (n int, err error) {
	zeros := len(p) >= minHoleBytes && allZero(p)
	// Punched and not just skipped, since an earlier try may have written here.
	s.inHole = zeros && punchHole(s.file, s.offset, int64(len(p)))
	if s.inHole {
		n = len(p)
	} else {
		n, err = s.file.WriteAt(p, s.offset)
	}
	s.offset += int64(n)
	return n, err
}

// allZero compares p with itself, shifted by a byte, which is faster than a loop.
func allZero(p []byte) bool { return p[0] == 0 && bytes.Equal(p[1:], p[:len(p)-1]) }

// End makes the file reach to the end of the section, which a hole does not.
func (s *Section) End() (err error) {
	if s.inHole {
		_, err = s.file.WriteAt([]byte{0}, s.offset-1)
	}
	return err
}
