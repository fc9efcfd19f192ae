package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"sync-agent/test/bench/sink"
	"sync-agent/test/rig/child"
)

// input describes a source tree.
type input struct {
	files    int
	perDir   int // 0 puts all files at the top
	size     int64
	sparse   bool // zeros that take no disk, in place of random bytes
	unscaled bool
	goroot   bool // the Go installation, in place of all the above
}

// scaled shrinks or grows the size of large files, and the number of small ones.
func (in input) scaled(factor float64) input {
	switch {
	case in.unscaled || in.goroot:
	case in.size > 1<<20:
		in.size = int64(float64(in.size) * factor)
	case in.files > 1:
		in.files = max(int(float64(in.files)*factor), 2)
	}
	return in
}

// name returns the path of the ith file. Directories are two deep, a hundred to a parent.
func (in input) name(i int) string {
	if in.perDir == 0 {
		return fmt.Sprintf("f%07d.bin", i)
	}
	dir := i / in.perDir
	return fmt.Sprintf("d%03d/d%02d/f%07d.bin", dir/100, dir%100, i)
}

func (in input) write(dir string, seed uint64) error {
	return inParallel(in.files, func(i int) error {
		path := filepath.Join(dir, in.name(i))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		if in.sparse {
			err = file.Truncate(in.size)
		} else {
			_, err = io.CopyN(file, rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, seed, i))), in.size)
		}
		return errors.Join(err, file.Close())
	})
}

// tree is an input on disk.
type tree struct {
	input  input
	dir    string
	files  []file
	bytes  int64
	readAt time.Time
}

type file struct {
	name    string
	content sink.Content
}

func (t *tree) String() string {
	return fmt.Sprintf("%s files, %s", humanize.Comma(int64(len(t.files))), humanize.IBytes(uint64(t.bytes)))
}

// tree returns an input at the bench's scale.
func (b *bench) tree(in input) (t *tree, err error) {
	in = in.scaled(b.options.scale)
	if b.source != nil && b.source.input == in {
		return b.source, nil
	}
	t = &tree{input: in}
	if in.goroot {
		t.dir, err = child.GoEnv("GOROOT")
	} else {
		t.dir, err = b.generate(in)
	}
	if err == nil {
		err = t.read()
	}
	if err != nil {
		return nil, fmt.Errorf("prepare the input: %w", err)
	}
	b.source = t
	return t, nil
}

// generate writes an input, unless an earlier run finished doing so.
func (b *bench) generate(in input) (string, error) {
	name := fmt.Sprintf("input-%dx%d-by%d-sparse-%t-seed%d", in.files, in.size, in.perDir, in.sparse, b.options.seed)
	dir := filepath.Join(b.options.scratch, name)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	unfinished := filepath.Join(b.trials, "input")
	if err := in.write(unfinished, b.options.seed); err != nil {
		return "", err
	}
	letSettle()
	return dir, os.Rename(unfinished, dir)
}

// letSettle spares a trial the write-back of its input, and the rechecking of files whose times are too recent to trust.
func letSettle() {
	syscall.Sync()
	time.Sleep(3 * time.Second)
}

// read notes the content of the regular files. The tools disagree on links, so those are not checked.
func (t *tree) read() error {
	t.files = nil
	t.bytes = 0
	err := fs.WalkDir(os.DirFS(t.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			t.files = append(t.files, file{name: name})
		}
		return err
	})
	if err != nil {
		return err
	}
	err = inParallel(len(t.files), func(i int) (err error) {
		t.files[i].content, err = measureFile(filepath.Join(t.dir, t.files[i].name))
		return err
	})
	for _, f := range t.files {
		t.bytes += f.content.Size
	}
	t.readAt = time.Now()
	return err
}

// warm reads the files again, unless they were read too lately to have left the page cache.
func (t *tree) warm() error {
	if time.Since(t.readAt) < 30*time.Second {
		return nil
	}
	return t.read()
}

func measureFile(path string) (sink.Content, error) {
	f, err := os.Open(path)
	if err != nil {
		return sink.Content{}, err
	}
	defer f.Close()
	return sink.Measure(f)
}
