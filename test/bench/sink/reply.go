package sink

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
)

type reply struct {
	status  int    // 0 for 200
	headers string // whole lines
	body    string

	// An object's bytes take the place of body. They are in kept, or else in file.
	kept           []byte
	file           string
	offset, length int64
}

// noContent has a request ID, as S3's has: nothing else in it shows a client who has answered.
var noContent = reply{status: http.StatusNoContent, headers: "x-amz-request-id: 1\r\n"}

// refusal is an S3 error.
type refusal struct {
	status int
	code   string
}

func (r refusal) Error() string { return r.code }

var (
	errBadDigest         = refusal{http.StatusBadRequest, "BadDigest"}
	errInvalidPart       = refusal{http.StatusBadRequest, "InvalidPart"}
	errMalformedXML      = refusal{http.StatusBadRequest, "MalformedXML"}
	errNoSuchKey         = refusal{http.StatusNotFound, "NoSuchKey"}
	errNoSuchUpload      = refusal{http.StatusNotFound, "NoSuchUpload"}
	errPrecondition      = refusal{http.StatusPreconditionFailed, "PreconditionFailed"}
	errInvalidRange      = refusal{http.StatusRequestedRangeNotSatisfiable, "InvalidRange"}
	errInvalidPartNumber = refusal{http.StatusRequestedRangeNotSatisfiable, "InvalidPartNumber"}
	errNotImplemented    = refusal{http.StatusNotImplemented, "NotImplemented"}
	errSlowDown          = refusal{http.StatusServiceUnavailable, "SlowDown"}

	errStalled = errors.New("left unanswered")
)

func errorReply(err error) reply {
	refused := refusal{http.StatusInternalServerError, "InternalError"}
	errors.As(err, &refused)
	answer := xmlReply("<Error><Code>%s</Code><Message>%s</Message></Error>", refused.code, escape(err.Error()))
	answer.status = refused.status
	return answer
}

const (
	xmlHeaders = "Content-Type: application/xml\r\n"
	xmlTime    = "2006-01-02T15:04:05.000Z"
)

// xmlReply formats a document. Text from a client must have been through escape.
func xmlReply(format string, args ...any) reply {
	return reply{headers: xmlHeaders, body: fmt.Sprintf(format, args...)}
}

func escape(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // A Builder never fails.
	return escaped.String()
}

func (r reply) write(out *bufio.Writer, method string) error {
	status := cmp.Or(r.status, http.StatusOK)
	length := r.length + int64(len(r.body))
	// The writer keeps its first error for Flush.
	_, _ = out.WriteString("HTTP/1.1 " + strconv.Itoa(status) + " " + http.StatusText(status) + "\r\n" +
		r.headers + "Content-Length: " + strconv.FormatInt(length, 10) + "\r\n\r\n")
	if method == http.MethodHead {
		return out.Flush()
	}
	_, _ = out.WriteString(r.body)
	if r.length > 0 {
		if err := r.writeObject(out); err != nil {
			return err
		}
	}
	return out.Flush()
}

func (r reply) writeObject(out io.Writer) error {
	if r.kept != nil {
		_, err := out.Write(r.kept[r.offset:][:r.length])
		return err
	}
	file, err := os.Open(r.file)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	// The bare Writer hides ReadFrom, which would copy in far smaller steps.
	n, err := io.CopyBuffer(struct{ io.Writer }{out}, io.NewSectionReader(file, r.offset, r.length), buffer[:])
	if err == nil && n < r.length {
		return io.ErrUnexpectedEOF
	}
	return err
}
