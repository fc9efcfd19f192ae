package urls

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"

	"github.com/zeebo/xxh3"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
)

// spool is a whole reply in a temporary file that only its owner could open.
type spool struct {
	file   *os.File
	named  bool // the system would not remove it while it is open
	size   int64
	digest entry.Digest
	framed bool // the reply marked its own end
}

func newSpool(reply *http.Response) (*spool, error) {
	file, err := os.CreateTemp("", "sync-agent-")
	if err != nil {
		return nil, spoolFailure(err)
	}
	s := &spool{file: file, framed: reply.ContentLength >= 0 || len(reply.TransferEncoding) > 0}
	// Without a name, not even a kill leaves it behind.
	s.named = os.Remove(file.Name()) != nil
	s.size, s.digest, err = drain(file, reply)
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func drain(to io.Writer, reply *http.Response) (int64, entry.Digest, error) {
	buffer := pace.BorrowBuffer()
	defer pace.ReturnBuffer(buffer)
	digester := xxh3.New()
	size, err := io.CopyBuffer(io.MultiWriter(to, digester), reply.Body, buffer[:])
	if _, fromDisk := errors.AsType[*fs.PathError](err); fromDisk {
		return 0, entry.Digest{}, spoolFailure(err)
	}
	return size, digester.Sum128().Bytes(), cutShort(err)
}

func digestOf(content []byte) entry.Digest { return xxh3.Hash128(content).Bytes() }

func (s *spool) readAt(p []byte, offset int64) error {
	if _, err := s.file.ReadAt(p, offset); err != nil {
		return spoolFailure(err)
	}
	return nil
}

func (s *spool) close() {
	s.file.Close()
	if s.named {
		_ = os.Remove(s.file.Name()) // it holds nothing that is needed
	}
}

func spoolFailure(err error) error {
	return entry.WithCure(fmt.Errorf("keep it in a temporary file: %w", err), "point TMPDIR at a folder with room for it")
}

func cutShort(err error) error {
	if err == nil {
		return nil
	}
	return networkFailure(fmt.Errorf("the reply was cut short: %w", err))
}
