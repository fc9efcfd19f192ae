package scan

import (
	"slices"
	"sync"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
)

// rememberedFiles bounds linkedFiles. To forget one only costs its names another notice.
const rememberedFiles = 4096

// linkedFiles are the versions of hard-linked files whose names have all been noticed.
// Without them, events for each of a file's names would each queue all the others.
type linkedFiles struct {
	mu       sync.Mutex
	versions map[entry.Entry]struct{}
}

func (l *linkedFiles) add(file *entry.Entry) (isNew bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	version := file.Version()
	if _, known := l.versions[version]; known {
		return false
	}
	if l.versions == nil || len(l.versions) == rememberedFiles {
		l.versions = map[entry.Entry]struct{}{}
	}
	l.versions[version] = struct{}{}
	return true
}

// noticeOtherNames covers a file's hard links, since a write gives an event for one name only.
func (d *diff) noticeOtherNames(item *entry.Item) error {
	s := d.scanner
	if item.Links == 0 || d.purpose != Hinted || !s.linkedFiles.add(&item.Entry) {
		return nil
	}
	due := s.Schedule.Due(&item.Entry, time.Now())
	for after := entry.Root; ; {
		paths, err := s.State.PathsWithInode(item.Inode, after, indexPage)
		if err != nil || len(paths) == 0 {
			return err
		}
		after = paths[len(paths)-1]
		var notices []state.Notice
		for _, path := range slices.DeleteFunc(paths, func(path entry.Path) bool { return path == item.Path }) {
			notices = append(notices, state.Notice{Path: path, Size: item.Size, Due: due})
		}
		if err := s.State.Enqueue(notices); err != nil {
			return err
		}
	}
}
