package localfs

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"sync-agent/state/entry"
)

// RemoteMount is a mount that a server or a FUSE program answers for, and that can therefore hang.
//
// A system call cannot be given up, so calls into such a mount are made by helper goroutines, and
// one watchdog tells the callers when to stop waiting. From then until the late calls have returned,
// the mount is hung and no new call is made, which bounds what it can hold.
//
// The nil RemoteMount stands for a local disk, on which calls are made directly.
type RemoteMount struct {
	mountKey
	point string
	idle  chan *call // helpers that have nothing to do wait here, and end on nil

	mu       sync.Mutex
	awaited  map[*call]struct{}
	late     int        // calls that were given up and have not returned
	unclosed []*os.File // until the late calls have returned
	watching bool
	admitted admissions
}

// mountKey is from the mount table, and tells a mount from the next one at its point.
type mountKey struct {
	id, major, minor int
	fsType, source   string
	root             string // the folder of the file system that is shown at the point
}

type call struct {
	work     func()
	discard  func() // undoes the work if nobody waits for it any more
	began    time.Time
	patience time.Duration
	answered chan bool
}

// HungError is for a path on a mount that does not answer.
type HungError struct{ Point string }

func (e *HungError) Error() string { return "the mount at " + e.Point + " does not answer" }

func IsHung(err error) bool {
	_, hung := errors.AsType[*HungError](err)
	return hung
}

func (m *RemoteMount) hungError() error {
	return entry.WithCure(&HungError{Point: m.point}, "check its server, or exclude it. If it is only slow, raise stallTimeout")
}

const (
	defaultPatience = 20 * time.Second
	// briefPatience is for a process that is stopping.
	briefPatience = time.Second
	watchdogTick  = 100 * time.Millisecond
)

var stopping atomic.Bool

// CutWaitsShort keeps a hung mount from holding up a process that has been told to stop.
func CutWaitsShort() { stopping.Store(true) }

// Ask runs work that calls into the mount, and gives up after the patience, of which zero is the default.
// The work may then still be running, so it must share no memory with its caller but by its result.
func Ask[T any](m *RemoteMount, patience time.Duration, work func() (T, error)) (T, error) {
	return acquire(m, patience, work, func(T) {})
}

// acquire is Ask for a result that must be released if it comes too late.
func acquire[T any](m *RemoteMount, patience time.Duration, work func() (T, error), release func(T)) (T, error) {
	if m == nil {
		return work()
	}
	var result, none T
	var err error
	c := &call{patience: patience, answered: make(chan bool, 1)}
	c.work = func() { result, err = work() }
	c.discard = func() {
		if err == nil {
			release(result)
		}
	}
	if !m.start(c) || !<-c.answered {
		return none, m.hungError()
	}
	return result, err
}

func (m *RemoteMount) start(c *call) (started bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.late > 0 {
		return false
	}
	c.began = time.Now()
	m.awaited[c] = struct{}{}
	if !m.watching {
		m.watching = true
		go m.watch()
	}
	select {
	case m.idle <- c:
	default:
		go m.help(c)
	}
	return true
}

func (m *RemoteMount) help(c *call) {
	for ; c != nil; c = <-m.idle {
		c.work()
		if !m.answer(c) {
			c.discard()
			m.endLateCall()
			return
		}
	}
}

func (m *RemoteMount) answer(c *call) (inTime bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	_, inTime = m.awaited[c]
	if inTime {
		m.admitted = admissions{}
		delete(m.awaited, c)
		c.answered <- true
	}
	return inTime
}

func (m *RemoteMount) endLateCall() {
	m.mu.Lock()
	m.late--
	unclosed := m.unclosed
	m.unclosed = nil
	m.mu.Unlock()
	for _, file := range unclosed {
		m.close(file, true, defaultPatience)
	}
}

// close is for a file that was only read. It is put off while the mount is hung, since it is a call too.
// Flushes is true of a regular file, whose close waits for a FUSE server.
func (m *RemoteMount) close(file *os.File, flushes bool, patience time.Duration) {
	if m == nil {
		file.Close()
		return
	}
	closeFile := func() {
		if flushes && m.isFUSE() {
			awaitAnswer(file)
		}
		file.Close()
	}
	c := &call{work: closeFile, discard: func() {}, patience: patience, answered: make(chan bool, 1)}
	for !m.start(c) {
		if m.closeLater(file) {
			return
		}
	}
	<-c.answered
}

func (m *RemoteMount) closeLater(file *os.File) (stillHung bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.late > 0 {
		m.unclosed = append(m.unclosed, file)
	}
	return m.late > 0
}

// watch runs while any call is awaited.
func (m *RemoteMount) watch() {
	// Time is counted in ticks as well, so that a process that was itself stopped blames no mount.
	overdueTicks := 0
	for busy := true; busy; {
		time.Sleep(watchdogTick)
		m.mu.Lock()
		overdueTicks++
		if !m.anyOverdue() {
			overdueTicks = 0
		}
		if overdueTicks > 1 {
			m.giveUp()
		}
		busy = len(m.awaited) > 0
		m.watching = busy
		m.mu.Unlock()
	}
	for {
		select {
		case m.idle <- nil:
		default:
			return
		}
	}
}

// anyOverdue needs the lock.
func (m *RemoteMount) anyOverdue() bool {
	for c := range m.awaited {
		patience := c.patience
		switch {
		case stopping.Load():
			patience = briefPatience
		case patience == 0:
			patience = defaultPatience
		}
		if time.Since(c.began) > patience {
			return true
		}
	}
	return false
}

// giveUp needs the lock.
func (m *RemoteMount) giveUp() {
	for c := range m.awaited {
		c.answered <- false
	}
	m.late += len(m.awaited)
	clear(m.awaited)
}

// Hung is the mount's error while it does not answer, and otherwise nil.
func (m *RemoteMount) Hung() error {
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.late > 0 {
		return m.hungError()
	}
	return nil
}
