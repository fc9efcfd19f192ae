package socket

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"testing"

	"sync-agent/syncer/pace"
)

// download is a connection on which all bytes have arrived.
type download struct {
	net.Conn
	content io.Reader
	reads   int
}

func (d *download) Read(p []byte) (int, error) {
	d.reads++
	return d.content.Read(p)
}

func TestReadAheadGivesEveryByteWithFewReads(t *testing.T) {
	const records = 200
	want := make([]byte, records*wholeRecord+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(want) // it cannot fail
	under := &download{content: bytes.NewReader(want)}
	conn := &readAhead{Conn: under}
	var got bytes.Buffer
	if _, err := io.CopyBuffer(struct{ io.Writer }{&got}, conn, make([]byte, wholeRecord)); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(got.Bytes(), want) {
		t.Errorf("the %d bytes differ from the %d that were sent", got.Len(), len(want))
	}
	if conn.buffer != nil {
		t.Error("the idle connection holds a buffer")
	}
	if under.reads > len(want)/pace.BufferSize+3 {
		t.Errorf("%d reads for %d records", under.reads, records)
	}
}
