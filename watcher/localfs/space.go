package localfs

// Space is the room on a file system, in bytes.
type Space struct{ Free, Total int64 }

// Usage is how many bytes a file takes, and on which file system.
type Usage struct {
	Device uint64
	Bytes  int64
}

// Space describes the file system that the draft is on.
func (d *Draft) Space() (Space, error) { return spaceOf(d.place.dir) }

func (d *Draft) Usage() (Usage, error) { return usageOf(d.file) }
