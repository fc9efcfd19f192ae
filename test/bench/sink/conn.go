package sink

import (
	"bufio"
	"crypto/md5"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"time"

	"sync-agent/test/rig/s3op"
)

// readBufferSize lets one read take in a small file's whole request.
const readBufferSize = 16 << 10

func (s *Sink) serve(conn net.Conn) {
	network := s.network
	filling := s.filling.Load()
	if filling {
		network = Network{}
	}
	if network.BytesPerSecond > 0 {
		conn = &pacedConn{Conn: conn, rate: network.BytesPerSecond}
	}
	if network.TotalPerSecond > 0 {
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
		earlierTrips := s.roundTrips.Load()
		if filling {
			r.trueMD5 = md5.New()
		}
		paced.restart()
		if r.expectsContinue {
			if _, err := io.WriteString(conn, "HTTP/1.1 100 Continue\r\n\r\n"); err != nil {
				return
			}
		}
		admitted := s.admit(network)
		err = r.readBody(in)
		time.Sleep(network.Delay)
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
		s.roundTrips.CompareAndSwap(earlierTrips, earlierTrips+1)
		paced.restart()
		if answer.write(out, r.method) != nil {
			return
		}
	}
}

// admit counts a request as in flight, and reports whether the network's limit leaves room for it.
func (s *Sink) admit(network Network) bool {
	inFlight := s.inFlight.Add(1)
	return network.MaxInFlight == 0 || inFlight <= int64(network.MaxInFlight)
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
		return s.deleteObject(r)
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
		return s.versioning(), nil
	}
	return reply{}, errNotImplemented
}
