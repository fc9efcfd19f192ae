package urls

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// maxLine is far more than servers take in a URL.
const maxLine = 64 << 10

// list is one reading of the list's files.
type list struct {
	Table
	origin   Origin
	from     store.Source // nil for the web
	written  bool         // it has a line, if only a comment
	begun    bool         // a line has settled the origin
	flawed   bool         // some line has no key
	piped    bool         // it cannot be read again
	previous string       // the last target whose folders were added
	pending  [][2]string
}

func (s *Source) read(ctx context.Context) (*list, error) {
	table, err := s.NewTable()
	if err != nil {
		return nil, err
	}
	l := &list{Table: table}
	if s.Base != nil {
		l.origin, l.begun = *s.Base, true
	}
	if err = s.readFiles(ctx, l); err == nil && !l.written {
		err = entry.Refusal("the list "+s.Path+" is empty", "check what wrote it; a list that is meant to name nothing needs a # comment")
	} else if err == nil {
		err = s.store(l)
	}
	if l.from = s.reached[l.origin]; err == nil && l.from == nil && l.origin != theWeb {
		if l.from, err = s.Reach(ctx, l.origin); err == nil {
			s.reached[l.origin] = l.from
		}
	}
	if err != nil {
		table.Close()
		return nil, err
	}
	return l, nil
}

func (s *Source) readFiles(ctx context.Context, l *list) error {
	info, err := os.Stat(s.Path)
	if err != nil {
		return unreadable(err)
	}
	if !info.IsDir() {
		l.piped = !info.Mode().IsRegular()
		return s.readFile(ctx, l, s.Path, filepath.Base(s.Path))
	}
	return fs.WalkDir(os.DirFS(s.Path), ".", func(name string, file fs.DirEntry, err error) error {
		// Editors and file managers leave hidden files behind.
		hidden := err == nil && name != "." && strings.HasPrefix(file.Name(), ".")
		switch {
		case err != nil:
			return unreadable(err)
		case hidden && file.IsDir():
			return fs.SkipDir
		case hidden || file.IsDir():
			return nil
		case !file.Type().IsRegular():
			return entry.Refusal(filepath.Join(s.Path, name)+" is not a regular file", "keep only lists in that folder")
		}
		return s.readFile(ctx, l, filepath.Join(s.Path, name), name)
	})
}

func unreadable(err error) error {
	return entry.WithCure(fmt.Errorf("read the list: %w", err), "check the path and its permissions")
}

func (s *Source) readFile(ctx context.Context, l *list, path, name string) error {
	file, err := os.Open(path)
	if err != nil {
		return unreadable(err)
	}
	defer file.Close()
	return s.readLines(ctx, l, file, path, name)
}

func (s *Source) readLines(ctx context.Context, l *list, file io.Reader, path, name string) error {
	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine+len("\r\n"))
	lines.Split(scanLines)
	number := 1
	for ; lines.Scan() && len(lines.Bytes()) <= maxLine; number++ {
		if slices.Contains(lines.Bytes(), 0) {
			return entry.Refusal(path+" is not text, or is UTF-16 without a byte order mark", "save it as UTF-8, with a URL or a path on each line")
		}
		if err := s.take(l, lines.Text(), fmt.Sprintf("line %d of %s", number, name)); err != nil {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) || len(lines.Bytes()) > maxLine {
		return entry.Refusal(fmt.Sprintf("line %d of %s is longer than 64 KiB", number, path), "check that it is the right file, with a URL or a path on each line")
	} else if lines.Err() != nil {
		return unreadable(lines.Err())
	}
	return nil
}

// scanLines is bufio.ScanLines for which a lone carriage return ends a line too.
func scanLines(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func (s *Source) take(l *list, text, place string) error {
	if l.written = l.written || trim(text) != ""; s.isBlank(text) {
		return nil
	}
	origin, parsed, err := s.parse(text)
	if err == nil && !l.begun {
		l.origin, l.begun = origin, true
	}
	// Else a stray "/etc/passwd" among scraped links would be read from this machine.
	if err == nil && origin != l.origin {
		err = entry.Refusal(fmt.Sprintf("it is on %s, and the list is on %s", origin, l.origin), "move it to a list of its own")
	}
	if err != nil {
		l.flawed, parsed = true, line{key: entry.Path(place), flaw: err}
	}
	parsed.place = place
	if l.pending = append(l.pending, parsed.pack()); err == nil && origin.Local && !parsed.renamed {
		l.addFolders(&parsed)
	}
	if len(l.pending) < batchSize {
		return nil
	}
	return s.store(l)
}

// store puts the pending lines in the table, but for those that lie outside the span.
func (s *Source) store(l *list) error {
	lines := slices.DeleteFunc(l.pending, func(packed [2]string) bool { return !s.Span.MayHold(s.Naming.Spell(entry.Path(packed[0]))) })
	l.pending = l.pending[:0]
	return l.Add(lines...)
}

// addFolders lists the folders in a file's key, so that a private one stays private.
func (l *list) addFolders(file *line) {
	above, aligned := strings.CutSuffix(file.target, string(file.key))
	if !aligned || !entry.Path(above).IsDir() {
		return
	}
	for dir := file.key; dir != entry.Root; {
		if dir = dir.Parent(); l.previous != "" && strings.HasPrefix(l.previous, above+string(dir)) {
			break // they came with the line before
		}
		l.pending = append(l.pending, (&line{key: dir, target: above + string(dir), place: implied}).pack())
	}
	l.previous = file.target
}
