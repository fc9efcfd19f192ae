package report

import (
	"bytes"
	"errors"
	"io"
	"os"
)

// chunkSize is the most that a pipe takes in one piece, so that no other writer can split a line.
const chunkSize = 4096

var errBacklogFull = errors.New("the backlog is full")

// backlog is a queue of lines: the first in memory, the rest in a temporary file.
type backlog struct {
	maxMemory int
	maxFile   int64

	memory     bytes.Buffer
	file       *os.File // nil unless it has lines
	start, end int64    // of those
}

func (b *backlog) isEmpty() bool { return b.memory.Len() == 0 && b.file == nil }

// push takes all of the lines or none.
func (b *backlog) push(lines []byte) error {
	if b.isEmpty() || b.file == nil && b.memory.Len()+len(lines) <= b.maxMemory {
		b.memory.Write(lines)
		return nil
	}
	if b.end+int64(len(lines)) > b.maxFile {
		return errBacklogFull
	}
	if b.file == nil {
		file, err := os.CreateTemp("", "sync-agent-output-")
		if err != nil {
			return err
		}
		_ = os.Remove(file.Name()) // Windows refuses until it is closed
		b.file = file
	}
	if _, err := b.file.WriteAt(lines, b.end); err != nil {
		b.closeFileIfRead()
		return err
	}
	b.end += int64(len(lines))
	return nil
}

// pop returns whole lines, or the next piece of one that is longer than a chunk.
func (b *backlog) pop() ([]byte, error) {
	if b.file != nil && b.memory.Len() < chunkSize {
		length := min(b.end-b.start, chunkSize)
		if _, err := io.CopyN(&b.memory, io.NewSectionReader(b.file, b.start, length), length); err != nil {
			return nil, err
		}
		b.start += length
		b.closeFileIfRead()
	}
	length := min(b.memory.Len(), chunkSize)
	if lineEnd := bytes.LastIndexByte(b.memory.Bytes()[:length], '\n'); lineEnd >= 0 {
		length = lineEnd + 1
	}
	return bytes.Clone(b.memory.Next(length)), nil
}

func (b *backlog) closeFileIfRead() {
	if b.start < b.end {
		return
	}
	b.file.Close()
	_ = os.Remove(b.file.Name()) // elsewhere than on Windows it has no name by now
	b.file = nil
	b.start, b.end = 0, 0
}
