package localfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"sync-agent/state/entry"
)

// ErrNotLinked says that a file could not get another name, though a copy of it may be possible.
// It comes with errors.ErrUnsupported where no other file would do better.
var ErrNotLinked = errors.New("cannot make a hard link")

// NameObserver is told when the writer adds, moves or removes a name of a file, which moves the ctime
// that all its names share. No reader that holds HoldNames sees a new ctime before the observer does.
type NameObserver interface {
	Relinked(before, after *entry.Entry)
	// LastNameChanged is for a file that had no other name.
	LastNameChanged(before *entry.Entry)
}

// ObserveNames is called before any other use of the writer.
func (w *Writer) ObserveNames(observer NameObserver) { w.observer = observer }

type noObserver struct{}

func (noObserver) Relinked(_, _ *entry.Entry)   {}
func (noObserver) LastNameChanged(*entry.Entry) {}

// HardLink gives the file or symbolic link at from a further name, if isExpected accepts it.
// It fails with entry.ErrAbsent if the new name's directory is not there.
func (w *Writer) HardLink(from, to entry.Path, replace bool, isExpected func(*entry.Entry) bool) error {
	origin, err := w.open(from)
	if errors.Is(err, entry.ErrAbsent) || errors.Is(err, entry.ErrBlocked) || errors.Is(err, fs.ErrPermission) {
		return ErrNotLinked
	}
	if err != nil {
		return err
	}
	defer origin.close()
	target, err := w.open(to)
	if err != nil {
		return err
	}
	defer target.close()

	if err := target.discardTemp(); err != nil {
		return err
	}
	err = changeIn(func() error { return target.linkTemp(origin, isExpected) }, target)
	if err == nil {
		err = target.publish(replace)
	}
	// Also after a success: a rename between two names of one file leaves both.
	if discardErr := target.discardTemp(); err == nil {
		return discardErr
	}
	return explainLink(err)
}

// linkTemp makes the temporary name a hard link to the origin.
func (p *place) linkTemp(origin *place, isExpected func(*entry.Entry) bool) error {
	p.writer.names.Lock()
	defer p.writer.names.Unlock()
	file, err := origin.hold(origin.name)
	if errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	if err != nil {
		return ErrNotLinked
	}
	defer file.release()
	if before := file.before.entry(origin.path); !isExpected(&before) {
		return ErrNotLinked
	}
	if err := linkAt(origin.dir, origin.name, p.dir, p.temp); err != nil {
		if isAbsent(err) {
			return ErrNotLinked
		}
		return err
	}
	// A user of the directory may have put another file under the origin's name.
	linked, err := statAt(p.dir, p.temp)
	if err == nil && linked.id() != file.before.id() {
		return ErrNotLinked
	}
	return err
}

func explainLink(err error) error {
	switch {
	case errors.Is(err, syscall.EXDEV), errors.Is(err, syscall.EMLINK):
		return fmt.Errorf("%w: %w", ErrNotLinked, err)
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, syscall.EPERM): // the latter is Linux's answer for FAT
		return fmt.Errorf("%w: %w", ErrNotLinked, errors.ErrUnsupported)
	}
	return err
}

// heldFile keeps a file in view while its names change.
type heldFile struct {
	place  *place
	file   *os.File
	before stat
}

// hold needs the writer's names locked for writing, until release.
func (p *place) hold(name string) (*heldFile, error) {
	file, err := openUnread(p.dir, name)
	if err != nil {
		return nil, err
	}
	before, err := statOf(file)
	if err != nil {
		file.Close()
		return nil, err
	}
	return &heldFile{place: p, file: file, before: before}, nil
}

// release tells the observer what has become of the file.
func (h *heldFile) release() {
	defer h.file.Close()
	if after, err := statOf(h.file); err == nil {
		h.place.writer.observer.Relinked(new(h.before.entry(h.place.path)), new(after.entry(h.place.path)))
	}
}

// observed runs something that moves or removes these names in the place's directory, and tells the observer.
func (p *place) observed(do func() error, names ...string) error {
	if done, err := p.observedIfUnlinked(do, names); done {
		return err
	}
	p.writer.names.Lock()
	defer p.writer.names.Unlock()
	for _, name := range names {
		file, err := p.hold(name)
		switch {
		case err != nil: // nothing is there, or its new ctime will look like someone else's doing
		case file.before.links > 1:
			defer file.release()
		default:
			file.file.Close()
			p.writer.observer.LastNameChanged(new(file.before.entry(p.path)))
		}
	}
	return do()
}

// observedIfUnlinked lets the work on ordinary files go on side by side. It does nothing if any is hard-linked.
func (p *place) observedIfUnlinked(do func() error, names []string) (done bool, err error) {
	p.writer.names.RLock()
	defer p.writer.names.RUnlock()
	var files []entry.Entry
	for _, name := range names {
		st, err := statAt(p.dir, name)
		if err != nil || st.is(entry.ModeDir) {
			continue
		}
		if st.links > 1 {
			return false, nil
		}
		files = append(files, st.entry(p.path))
	}
	if err := do(); err != nil {
		return true, err
	}
	for i := range files {
		p.writer.observer.LastNameChanged(&files[i])
	}
	return true, nil
}

// changeNames is change for something that moves or removes these names.
func (p *place) changeNames(do func() error, names ...string) error {
	return changeIn(func() error { return p.observed(do, names...) }, p)
}
