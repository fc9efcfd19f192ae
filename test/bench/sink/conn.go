package sink

import (
	"bufio"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"time"

	"golang.org/x/time/rate"

	"sync-agent/test/rig/s3op"
)

// readBufferSize lets one read take in a small file's whole request.
const readBufferSize = 16 << 10

func (s *Sink) serve(conn net.Conn) {
	if s.network.BytesPerSecond > 0 {
		conn = &pacedConn{Conn: conn, rate: s.network.BytesPerSecond}
	}
	if s.network.TotalPerSecond > 0 {
		conn = sharedConn{Conn: conn, total: s.total}
	}
	paced, _ := conn.(*pacedConn)
	if s.tls != nil {
		conn = tls.Server(conn, s.tls)
	}
	in := bufio.NewReaderSize(conn, readBufferSize)
	out := bufio.NewWriter(conn)
	for {
		r, err := readRequest(in)
		if err != nil {
			return
		}
		s.requests.Add(1)
		paced.restart()
		if r.expectsContinue {
			if _, err := io.WriteString(conn, "HTTP/1.1 100 Continue\r\n\r\n"); err != nil {
				return
			}
		}
		admitted := s.admit()
		err = r.readBody(in)
		time.Sleep(s.network.Delay)
		s.inFlight.Add(-1)
		if err != nil {
			return
		}
		var answer reply
		if admitted {
			answer, err = s.handle(r)
		} else {
			err = errSlowDown
		}
		if errors.Is(err, errStalled) {
			_, _ = io.Copy(io.Discard, in) // until either side closes
			return
		}
		if err != nil {
			answer = errorReply(err)
		}
		paced.restart()
		if answer.write(out, r.method) != nil {
			return
		}
	}
}

// admit counts a request as in flight, and reports whether the network's limit leaves room for it.
func (s *Sink) admit() bool {
	inFlight := s.inFlight.Add(1)
	return s.network.MaxInFlight == 0 || inFlight <= int64(s.network.MaxInFlight)
}

func (s *Sink) handle(r *request) (reply, error) {
	switch r.Op {
	case s3op.PutObject:
		return s.put(r)
	case s3op.CopyObject:
		return s.copyObject(r)
	case s3op.HeadObject, s3op.GetObject:
		return s.get(r)
	case s3op.DeleteObject:
		return s.deleteObject(r), nil
	case s3op.DeleteObjects:
		return s.deleteObjects(r)
	case s3op.ListObjects:
		return s.list(r), nil
	case s3op.ListObjectVersions:
		return s.listVersions(r), nil
	case s3op.CreateMultipartUpload:
		return s.createUpload(r), nil
	case s3op.UploadPart:
		return s.putPart(r)
	case s3op.UploadPartCopy:
		return s.copyPart(r)
	case s3op.CompleteMultipartUpload:
		return s.completeUpload(r)
	case s3op.AbortMultipartUpload:
		return s.abortUpload(r)
	case s3op.ListParts:
		return s.listParts(r)
	case s3op.ListMultipartUploads:
		return s.listUploads(r), nil
	case s3op.HeadBucket, s3op.CreateBucket:
		return reply{}, nil
	case s3op.GetBucketLocation:
		return xmlReply("<LocationConstraint/>"), nil
	case s3op.GetBucketVersioning:
		return xmlReply("<VersioningConfiguration/>"), nil
	}
	return reply{}, errNotImplemented
}

// sharedConn reads within a rate that all connections share.
type sharedConn struct {
	net.Conn
	total *rate.Limiter
}

const sharedRead = 8 << 10

func (c sharedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p[:min(len(p), sharedRead)])
	time.Sleep(c.total.ReserveN(time.Now(), n).Delay())
	return n, err
}

// pacedConn holds a connection to a rate. One clock serves both directions, as HTTP/1.1 takes turns.
type pacedConn struct {
	net.Conn
	rate int
	due  time.Time // when the bytes so far will have passed
}

// catchUp is how much oversleeping, on busy cores, a connection may make up for.
const catchUp = 20 * time.Millisecond

// restart keeps an idle connection from saving up for a burst. It does nothing if c is nil.
func (c *pacedConn) restart() {
	if now := time.Now(); c != nil && c.due.Before(now) {
		c.due = now
	}
}

func (c *pacedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.pace(n)
	return n, err
}

func (c *pacedConn) Write(p []byte) (int, error) {
	c.pace(len(p))
	return c.Conn.Write(p)
}

func (c *pacedConn) pace(n int) {
	now := time.Now()
	if earliest := now.Add(-catchUp); c.due.Before(earliest) {
		c.due = earliest
	}
	c.due = c.due.Add(time.Duration(n) * time.Second / time.Duration(c.rate))
	if ahead := c.due.Sub(now); ahead > 2*time.Millisecond { // A shorter sleep costs more than it is worth.
		time.Sleep(ahead)
	}
}
