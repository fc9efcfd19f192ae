package localfs

import (
	"os"

	"golang.org/x/sys/windows"
)

func spaceOf(dir *os.File) (Space, error) {
	name, err := windows.UTF16PtrFromString(dir.Name() + `\`)
	if err != nil {
		return Space{}, err
	}
	var available, all uint64
	err = windows.GetDiskFreeSpaceEx(name, &available, &all, nil)
	return Space{Free: int64(available), Total: int64(all)}, err
}

// usageOf takes the size, since drafts have no holes here.
func usageOf(file *os.File) (Usage, error) {
	st, err := statOf(file)
	return Usage{Device: st.device, Bytes: st.size}, err
}
