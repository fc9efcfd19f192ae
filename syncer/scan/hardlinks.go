package scan

import (
	"sync"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
)

// A write to a hard-linked file gives an event for one name only, so the others must be noticed too. That is
// not done at each event: chmod -R gives every name an event and a new ctime, and each would queue all the others.
// A scan only notes the file, and NoticeOtherNames deals with it once for all the events so far.

// maxLinkedFiles bounds the files that are noted. Past it, a full scan finds their names.
const maxLinkedFiles = 16384

// linkedFiles are the hard-linked files that have changed, and whose other names have yet to be noticed.
type linkedFiles struct {
	mu         sync.Mutex
	byInode    map[uint64]state.Notice // of the name that was seen last
	overflowed bool
	noted      chan struct{}
}

// signal needs the lock.
func (l *linkedFiles) signal() chan struct{} {
	if l.noted == nil {
		l.noted = make(chan struct{}, 1)
	}
	return l.noted
}

func (l *linkedFiles) note(inode uint64, notice state.Notice) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byInode == nil {
		l.byInode = map[uint64]state.Notice{}
	}
	if len(l.byInode) < maxLinkedFiles {
		l.byInode[inode] = notice
	} else {
		l.overflowed = true
	}
	select {
	case l.signal() <- struct{}{}:
	default:
	}
}

func (l *linkedFiles) take() (byInode map[uint64]state.Notice, overflowed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	byInode, overflowed = l.byInode, l.overflowed
	l.byInode = nil
	l.overflowed = false
	return byInode, overflowed
}

func (d *diff) noteLinkedFile(item *entry.Item) {
	if item.Links == 0 || d.purpose != Hinted {
		return
	}
	s := d.scanner
	s.linkedFiles.note(item.Inode, state.Notice{Path: item.Path, Size: item.Size, Due: s.Schedule.Due(&item.Entry, time.Now())})
}

// LinkedFilesChanged is signalled when NoticeOtherNames has something to do. It has one listener.
func (s *Scanner) LinkedFilesChanged() <-chan struct{} {
	s.linkedFiles.mu.Lock()
	defer s.linkedFiles.mu.Unlock()
	return s.linkedFiles.signal()
}

// NoticeOtherNames queues the other names of the hard-linked files that have had events since the last call.
// If there were too many files it queues none, and the caller must scan the whole source.
func (s *Scanner) NoticeOtherNames() (needsFullScan bool, err error) {
	files, overflowed := s.linkedFiles.take()
	if overflowed {
		return true, nil
	}
	var notices []state.Notice
	for inode, seen := range files {
		for after, more := entry.Root, true; more; {
			paths, err := s.State.PathsWithInode(inode, after, indexPage)
			if err != nil {
				return false, err
			}
			for _, path := range paths {
				if path != seen.Path {
					notices = append(notices, state.Notice{Path: path, Size: seen.Size, Due: seen.Due})
				}
				after = path
			}
			more = len(paths) == indexPage
			if len(notices) >= indexPage {
				if err := s.State.Enqueue(notices); err != nil {
					return false, err
				}
				notices = notices[:0]
			}
		}
	}
	return false, s.State.Enqueue(notices)
}
