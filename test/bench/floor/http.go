package main

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
)

// server is an S3 endpoint. A request is written and its answer read on the caller's goroutine.
type server struct {
	host string
	tls  bool
	idle chan *connection
}

var remote = newServer(os.Getenv("S3_ENDPOINT_URL"))

func newServer(endpoint string) *server {
	scheme, host, _ := strings.Cut(endpoint, "://")
	return &server{host: host, tls: scheme == "https", idle: make(chan *connection, 2*requestsInFlight)}
}

type connection struct {
	socket *bufferedSocket
	out    io.Writer
	in     *bufio.Reader
}

// bufferedSocket lies under TLS, which would make a system call for each record. It sends when it is read.
type bufferedSocket struct {
	net.Conn
	out *bufio.Writer
}

func (s *bufferedSocket) Write(p []byte) (int, error) { return s.out.Write(p) }

func (s *bufferedSocket) Read(p []byte) (int, error) {
	if err := s.out.Flush(); err != nil {
		return 0, err
	}
	return s.Conn.Read(p)
}

func (s *server) connect() (*connection, error) {
	select {
	case c := <-s.idle:
		return c, nil
	default:
	}
	raw, err := net.Dial("tcp", s.host)
	if err != nil {
		return nil, err
	}
	socket := &bufferedSocket{Conn: raw, out: bufio.NewWriterSize(raw, 128<<10)}
	var conn net.Conn = socket
	if s.tls {
		name, _, _ := net.SplitHostPort(s.host) // It has been dialled.
		conn = tls.Client(socket, &tls.Config{ServerName: name, DynamicRecordSizingDisabled: true})
	}
	return &connection{socket: socket, out: conn, in: bufio.NewReaderSize(conn, 8<<10)}, nil
}

type request struct {
	method  string
	path    string // BUCKET/KEY
	query   url.Values
	headers []string // as name:value, in lower case
	payload string   // its kind, unless it is plain and unsigned
	length  int64
	send    func(*connection) error
	receive func(*http.Response) error
}

func (s *server) do(r request) error {
	c, err := s.connect()
	if err != nil {
		return err
	}
	if _, err := io.WriteString(c.out, signedHead(s.host, r)); err != nil {
		return err
	}
	if r.send != nil {
		if err := r.send(c); err != nil {
			return err
		}
	}
	reply, err := http.ReadResponse(c.in, nil)
	if err != nil {
		return err
	}
	if reply.StatusCode/100 != 2 {
		reason, _ := io.ReadAll(reply.Body) // The status may have to do.
		return fmt.Errorf("%s %s: %s %s", r.method, r.path, reply.Status, reason)
	}
	if r.receive != nil {
		err = r.receive(reply)
	}
	if err := errors.Join(err, reply.Body.Close()); err != nil {
		return err
	}
	if reply.Close {
		return c.socket.Close()
	}
	s.idle <- c
	return nil
}

func (r request) withBody(body []byte) request {
	r.length = int64(len(body))
	r.send = func(c *connection) error {
		_, err := c.out.Write(body)
		return err
	}
	return r
}

// document returns the body of the answer.
func (s *server) document(r request) (string, error) {
	var text strings.Builder
	r.receive = func(reply *http.Response) error {
		text.Grow(int(max(reply.ContentLength, 0)))
		_, err := io.Copy(&text, reply.Body)
		return err
	}
	err := s.do(r)
	return text.String(), err
}

// read hands use a range of an object.
func (s *server) read(o object, offset, length int64, use func(io.Reader) error) error {
	r := request{method: "GET", path: o.path, receive: func(reply *http.Response) error { return use(reply.Body) }}
	if length < o.size {
		r.headers = []string{fmt.Sprintf("range:bytes=%d-%d", offset, offset+length-1)}
	}
	return s.do(r)
}

func (s *server) readInto(buffer []byte, o object, offset int64) error {
	return s.read(o, offset, int64(len(buffer)), func(body io.Reader) error {
		_, err := io.ReadFull(body, buffer)
		return err
	})
}
