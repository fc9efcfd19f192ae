package report

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
)

const testLines = 20_000

func numbered(i int) string {
	return fmt.Sprintf("%d %s\n", i, strings.Repeat("x", i*i%(chunkSize/20)+i/(testLines-1)*3*chunkSize))
}

func writeNumbered(s *spool) {
	for i := range testLines {
		_, _ = s.Write([]byte(numbered(i)))
	}
}

// readNumbered returns how many lines came in order, and the first that did not.
func readNumbered(from *bufio.Reader) (count int, next string) {
	for ; count < testLines; count++ {
		if line, _ := from.ReadString('\n'); line != numbered(count) {
			return count, line
		}
	}
	return count, ""
}

func TestARunsSpoolLosesNoLine(t *testing.T) {
	for _, hasDisk := range []bool{true, false} {
		if !hasDisk {
			t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
		}
		synctest.Test(t, func(t *testing.T) {
			reader, writer := io.Pipe()
			s := newSpool(writer, nil)
			written := make(chan struct{}, 1)
			go func() {
				writeNumbered(s)
				written <- struct{}{}
			}()
			synctest.Wait()
			if waits := len(written) == 0; waits == hasDisk || s.backlog.memory.Len() > spoolMemory {
				t.Errorf("with a disk: %t; the writer waits: %t; in memory: %d", hasDisk, waits, s.backlog.memory.Len())
			}
			if count, next := readNumbered(bufio.NewReader(reader)); count != testLines {
				t.Fatalf("after %d lines comes %q", count, next)
			}
			if left := s.drain(t.Context()); left != 0 || s.backlog.file != nil {
				t.Errorf("%d lines are left, in %v", left, s.backlog.file)
			}
		})
	}
}

func TestADaemonsSpoolSaysWhatItHasDropped(t *testing.T) {
	reader, writer := io.Pipe()
	warnings := 0
	s := newSpool(writer, &loss{begins: func(string) { warnings++ }, gap: (&Console{JSON: true}).droppedLine})
	s.backlog.maxFile = 100 << 10
	writeNumbered(s)

	lines := bufio.NewReader(reader)
	count, next := readNumbered(lines)
	if want := fmt.Sprintf(`{"type":"dropped","lines":%d}`+"\n", testLines-count); next != want || warnings != 1 {
		t.Fatalf("after %d lines and %d warnings comes %q, want %q", count, warnings, next, want)
	}
	_, _ = s.Write([]byte("later\n"))
	if line, _ := lines.ReadString('\n'); line != "later\n" {
		t.Errorf("after the gap comes %q", line)
	}
}
