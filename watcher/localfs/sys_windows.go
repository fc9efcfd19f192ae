package localfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"sync-agent/state/entry"
)

// purpose is the access with which a file is opened.
type purpose uint32

const (
	forListing purpose = windows.GENERIC_READ
	forReading purpose = windows.GENERIC_READ
	forLookup  purpose = windows.FILE_READ_ATTRIBUTES
)

// openPlain opens abs itself, never a link's target, and then makes sure that no
// link or junction on the way led elsewhere. It shares the file in every way, so
// that users can still write, rename and delete it.
func openPlain(abs string, why purpose) (*os.File, error) {
	name, err := windows.UTF16PtrFromString(extended(abs))
	if err != nil {
		return nil, err
	}
	handle, err := windows.CreateFile(name, uint32(why),
		windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE|windows.FILE_SHARE_DELETE, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_BACKUP_SEMANTICS|windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
	if err != nil {
		return nil, err
	}
	final, err := finalPath(handle)
	// The top of a share comes with or without a final separator.
	if err == nil && !strings.EqualFold(strings.TrimSuffix(final, `\`), strings.TrimSuffix(extended(abs), `\`)) {
		err = entry.Refusal("its real path is "+final, "name the source by its real or UNC path")
	}
	if err != nil {
		_ = windows.CloseHandle(handle)
		return nil, err
	}
	return os.NewFile(uintptr(handle), abs), nil
}

func finalPath(handle windows.Handle) (string, error) {
	size := uint32(windows.MAX_PATH)
	for {
		buffer := make([]uint16, size)
		needed, err := windows.GetFinalPathNameByHandle(handle, &buffer[0], size, 0)
		if err != nil || needed < size {
			return windows.UTF16ToString(buffer), err
		}
		size = needed + 1
	}
}

// extended spells a path in the form that has no length limit.
func extended(abs string) string {
	if strings.HasPrefix(abs, `\\?\`) {
		return abs
	}
	if share, ok := strings.CutPrefix(abs, `\\`); ok {
		return `\\?\UNC\` + share
	}
	return `\\?\` + abs
}

func openAt(dir *os.File, name string) (*os.File, error) {
	return openPlain(filepath.Join(dir.Name(), name), forReading)
}

func statAt(dir *os.File, name string) (stat, error) {
	return statPath(filepath.Join(dir.Name(), name))
}

func statPath(abs string) (stat, error) {
	file, err := openPlain(abs, forLookup)
	if err != nil {
		return stat{}, err
	}
	defer file.Close()
	return statOf(file)
}

func statOf(file *os.File) (stat, error) {
	info, err := file.Stat()
	if err != nil {
		return stat{}, err
	}
	handle := windows.Handle(file.Fd())
	var identity windows.ByHandleFileInformation
	if err := windows.GetFileInformationByHandle(handle, &identity); err != nil {
		return stat{}, err
	}
	var basic struct { // FILE_BASIC_INFO
		_                                   [0]int64 // the call wants it aligned so
		created, accessed, written, changed windows.Filetime
		attributes, _                       uint32
	}
	if err := fileInformation(handle, windows.FileBasicInfo, &basic); err != nil {
		return stat{}, err
	}
	st := stat{
		size: info.Size(), modTime: entry.TimeOf(info.ModTime()),
		changeTime: entry.TimeOf(time.Unix(0, basic.changed.Nanoseconds())),
		device:     uint64(identity.VolumeSerialNumber), links: uint64(identity.NumberOfLinks),
		inode: fileID(handle, &identity),
	}
	// Windows ACLs are not carried, so files are described as their owner's alone.
	target, linkErr := linkTarget(file, &identity)
	switch {
	case linkErr == nil:
		st.mode = entry.ModeLink | 0o777
		st.size = int64(len(target))
	case identity.FileAttributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0:
		st.mode = entry.ModeDir | 0o755
	default:
		st.mode = entry.ModeFile | uint32(info.Mode().Perm()&0o600)
	}
	return st, nil
}

// fileInformation fills in the structure that belongs to the class.
func fileInformation[T any](handle windows.Handle, class uint32, into *T) error {
	return windows.GetFileInformationByHandleEx(handle, class, (*byte)(unsafe.Pointer(into)), uint32(unsafe.Sizeof(*into)))
}

// fileID folds the ID of 128 bits, since on ReFS the older one of 64 is not unique. On NTFS the two are equal.
func fileID(handle windows.Handle, identity *windows.ByHandleFileInformation) uint64 {
	var id struct{ volume, low, high uint64 } // FILE_ID_INFO
	if fileInformation(handle, windows.FileIdInfo, &id) != nil {
		return uint64(identity.FileIndexHigh)<<32 | uint64(identity.FileIndexLow) // FAT and some shares have no other
	}
	const odd = 0x9e3779b97f4a7c15 // spreads the high half, as both are small counters
	return id.low ^ id.high*odd
}

// linkTarget fails for anything but a symbolic link or a junction.
func linkTarget(file *os.File, identity *windows.ByHandleFileInformation) (string, error) {
	if identity.FileAttributes&windows.FILE_ATTRIBUTE_REPARSE_POINT == 0 {
		return "", fs.ErrInvalid
	}
	return os.Readlink(file.Name())
}

func readlinkAt(dir *os.File, name string) (string, error) {
	return os.Readlink(filepath.Join(dir.Name(), name))
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, windows.ERROR_DIRECTORY)
}

func xattrsOf(*os.File) (entry.Xattrs, error) { return "", nil }

// isMountRoot is never true: a mounted folder is a junction, and so a link.
func isMountRoot(*os.File) (bool, error) { return false, nil }

func revalidate(*os.File) {}

func fileSystemOf(dir *os.File) (entry.Volume, error) {
	st, err := statOf(dir)
	return entry.Volume{FileSystem: fmt.Sprintf("%08x", st.device), Silent: strings.HasPrefix(dir.Name(), `\\`)}, err
}
