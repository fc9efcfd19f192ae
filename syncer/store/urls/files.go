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
)

// maxLine is far more than servers take in a URL.
const maxLine = 64 << 10

// readAll reads the list, or each list in a folder of them.
func (b *listBuilder) readAll(ctx context.Context) error {
	path := b.opts.Path
	info, err := os.Stat(path)
	if err != nil {
		return unreadable(err)
	}
	if info.IsDir() {
		err = b.readFolder(ctx, path)
	} else {
		b.list.piped = !info.Mode().IsRegular()
		err = b.readFile(ctx, path, filepath.Base(path))
	}
	if err != nil {
		return err
	}
	if !b.hasText {
		return entry.Refusal("the list "+path+" is empty",
			"check what wrote it; a list that is meant to name nothing needs a # comment")
	}
	return b.flush()
}

func (b *listBuilder) readFolder(ctx context.Context, folder string) error {
	return fs.WalkDir(os.DirFS(folder), ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil {
			return unreadable(err)
		}
		path := filepath.Join(folder, name)
		// Editors and file managers leave hidden files behind.
		hidden := name != "." && strings.HasPrefix(file.Name(), ".")
		switch {
		case hidden && file.IsDir():
			return fs.SkipDir
		case hidden || file.IsDir():
			return nil
		case !file.Type().IsRegular():
			return entry.Refusal(path+" is not a regular file", "keep only lists in that folder")
		}
		return b.readFile(ctx, path, name)
	})
}

func unreadable(err error) error {
	return entry.WithCure(fmt.Errorf("read the list: %w", err), "check the path and its permissions")
}

// readFile takes the short name by which the file's lines are known.
func (b *listBuilder) readFile(ctx context.Context, path, name string) error {
	file, err := os.Open(path)
	if err != nil {
		return unreadable(err)
	}
	defer file.Close()
	return b.readLines(ctx, file, path, name)
}

func (b *listBuilder) readLines(ctx context.Context, file io.Reader, path, name string) error {
	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine+len("\r\n"))
	lines.Split(scanLines)
	number := 1
	for ; lines.Scan(); number++ {
		if len(lines.Bytes()) > maxLine {
			return tooLong(number, path)
		}
		if slices.Contains(lines.Bytes(), 0) {
			return entry.Refusal(path+" is not text, or is UTF-16 without a byte order mark",
				"save it as UTF-8, with a URL or a path on each line")
		}
		if err := b.add(lines.Text(), fmt.Sprintf("line %d of %s", number, name)); err != nil {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return tooLong(number, path)
	}
	if err := lines.Err(); err != nil {
		return unreadable(err)
	}
	return nil
}

func tooLong(number int, path string) error {
	return entry.Refusal(fmt.Sprintf("line %d of %s is longer than 64 KiB", number, path),
		"check that it is the right file, with a URL or a path on each line")
}

// scanLines is bufio.ScanLines for which a lone carriage return ends a line too.
func scanLines(data []byte, atEOF bool) (advance int, token []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	loneReturn := end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n'
	if loneReturn {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}
