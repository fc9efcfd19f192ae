package localfs

import (
	"errors"
	"io"
	"os"
	"slices"

	"sync-agent/state/entry"
)

// Move gives a file or a link another path, and replaces a file or link that has it.
// Expect gets a last look at it, and may forbid the move. Move fails with
// entry.ErrAbsent if the file is not there, or the new path's directory.
func (w *Writer) Move(from, to entry.Path, expect func(*entry.Entry) error) error {
	source, err := w.openExisting(from)
	if err != nil {
		return err
	}
	defer source.close()
	target, err := w.open(to)
	if err != nil {
		return err
	}
	defer target.close()

	if err := source.check(expect); err != nil {
		return err
	}
	rename := func() error { return renameAt(source.dir, source.name, target.dir, target.name, true) }
	if err := changeIn(func() error { return source.observed(rename, source.name) }, source, target); err != nil {
		return target.explainRename(err, true)
	}
	source.markUnsynced()
	target.markUnsynced()
	return nil
}

// check calls expect while the ctime cannot move through another name of the file.
func (p *place) check(expect func(*entry.Entry) error) error {
	defer p.writer.HoldNames()()
	st, err := statAt(p.dir, p.name)
	if err != nil {
		return err
	}
	return expect(new(st.entry(p.path)))
}

// openExisting fails with entry.ErrAbsent unless something of the path's kind is there.
func (w *Writer) openExisting(path entry.Path) (*place, error) {
	p, err := w.open(path)
	if errors.Is(err, entry.ErrBlocked) {
		return nil, entry.ErrAbsent
	}
	if err != nil {
		return nil, err
	}
	if err := p.requireKind(); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *place) requireKind() error {
	if err := p.finishRespell(); err != nil {
		return err
	}
	st, err := p.stat()
	if isAbsent(err) || err == nil && st.is(entry.ModeDir) != p.path.IsDir() {
		return entry.ErrAbsent
	}
	return err
}

// Respell is for a file system that takes several spellings for one name. It gives
// whatever answers to the path the very spelling of the path's last name, and returns
// its entry. It fails with entry.ErrAbsent if nothing answers.
func (w *Writer) Respell(path entry.Path) (entry.Entry, error) {
	p, err := w.openExisting(path)
	if err != nil {
		return entry.Entry{}, err
	}
	defer p.close()
	exact, err := p.isSpelledExactly()
	if err == nil && !exact {
		err = changeIn(p.respell, p)
	}
	if err != nil {
		return entry.Entry{}, err
	}
	return p.entry()
}

// isSpelledExactly reads the directory, since a lookup succeeds under any spelling.
func (p *place) isSpelledExactly() (exact bool, err error) {
	if p.path == entry.Root {
		return true, nil // its name is the user's choice
	}
	err = p.writer.withDir(p.dir.Name(), func(dir *os.File) error {
		for !exact {
			names, err := dir.Readdirnames(batchSize)
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				return err
			}
			exact = slices.Contains(names, p.name)
		}
		return nil
	})
	return exact, err
}

// respell goes by way of another name. POSIX has a rename do nothing when both names
// lead to one file, and a FUSE server may take the two spellings for two files.
func (p *place) respell() error {
	p.writer.names.Lock()
	defer p.writer.names.Unlock()
	defer p.markUnsynced()
	if err := renameAt(p.dir, p.name, p.dir, p.interimName(), true); err != nil {
		return err
	}
	return renameAt(p.dir, p.interimName(), p.dir, p.name, false)
}

// interimName is what something is called halfway through Respell. A file takes its
// draft's name, which the next write clears. A directory holds files that nothing will
// write again, so its name can be worked out from any spelling, to get it back.
func (p *place) interimName() string {
	if !p.path.IsDir() {
		return p.temp
	}
	everything := entry.Folding{Case: entry.Yes, Unicode: entry.Yes}
	return p.writer.tempName(string(everything.Fold(entry.Key(p.name)))) + ".r"
}

// finishRespell gives its name back to a directory whose Respell was cut short.
func (p *place) finishRespell() error {
	if !p.path.IsDir() {
		return nil
	}
	return p.change(func() error {
		st, err := statAt(p.dir, p.interimName())
		if err != nil || !st.is(entry.ModeDir) {
			return nil // nothing was cut short
		}
		if _, err := statAt(p.dir, p.name); err == nil {
			return nil
		}
		defer p.markUnsynced()
		return renameAt(p.dir, p.interimName(), p.dir, p.name, false)
	})
}

// HoldNames keeps Respell and changes to hard links from running until release is called. A reader of the
// writer's tree needs it, or it could find nothing where a name is being respelled.
func (w *Writer) HoldNames() (release func()) {
	w.names.RLock()
	return w.names.RUnlock
}
