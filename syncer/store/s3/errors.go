package s3

import (
	"cmp"
	"crypto/tls"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
	"sync-agent/syncer/pace"
)

// Error is a server's refusal. Of its document only the code and the message are
// shown: the rest can repeat keys and tokens.
type Error struct {
	XMLName xml.Name `xml:"Error"`
	Status  int      `xml:"-"`
	Code    string
	Message string
	Region  string
	// Endpoint is the one at which OSS has the bucket.
	Endpoint string

	meaning    error
	requestID  string
	identified bool // the reply had a request ID
}

func (e *Error) Error() string {
	text := fmt.Sprintf("the server answered %d %.100s", e.Status, cmp.Or(e.Code, http.StatusText(e.Status)))
	if e.Message == "" {
		return text
	}
	return fmt.Sprintf("%s: %.300s", text, strings.TrimRight(e.Message, ". "))
}

func (e *Error) Unwrap() error { return e.meaning }

func (e *Error) notImplemented() bool {
	return e.Status == http.StatusNotImplemented || e.Code == "NotImplemented"
}

func isNotImplemented(err error) bool {
	refused, ok := errors.AsType[*Error](err)
	return ok && refused.notImplemented()
}

// codeOf is empty unless the server has refused with a code.
func codeOf(err error) string {
	if refused, ok := errors.AsType[*Error](err); ok {
		return refused.Code
	}
	return ""
}

// statusOf is zero unless the server has answered.
func statusOf(err error) int {
	if refused, ok := errors.AsType[*Error](err); ok {
		return refused.Status
	}
	return 0
}

// concernsEncryption goes by the words, since each server has its own code for it.
func (e *Error) concernsEncryption() bool {
	words := strings.ToLower(e.Code + e.Message)
	namesEncryption := strings.Contains(words, "encryption") || strings.Contains(words, "kms")
	return e.notImplemented() || e.Status == http.StatusBadRequest && namesEncryption
}

var namesACL = lazyregexp.New(`(?i)\bacls?\b|AccessControlList`)

// concernsACL also goes by the words. A 403 is left out, since a policy may deny only some keys.
func (e *Error) concernsACL() bool {
	isRefusedAsSuch := e.notImplemented() || e.Status == http.StatusBadRequest
	return isRefusedAsSuch && namesACL.MatchString(e.Code+" "+e.Message)
}

func (e *Error) classify() *entry.Failure {
	found, known := byCode[e.Code]
	if !known && e.Status == http.StatusForbidden {
		found, known = byMessage(e)
	}
	if !known {
		found = byStatus(e.Status)
	}
	return e.diagnosed(found)
}

func (e *Error) diagnosed(found diagnosis) *entry.Failure {
	e.meaning = found.meaning
	return &entry.Failure{Class: found.class, Err: e, Cure: found.cure}
}

const (
	networkCure     = "check the endpoint and the network"
	certificateCure = "check the endpoint's name, or set caFile to its CA's certificate"
	plainHTTPCure   = "if the server has no TLS, start the endpoint with http://"
)

// networkFailure classifies an error that came in place of a reply, or cut one short.
func networkFailure(err error) error {
	// A body's reader fails for reasons of its own, which are already classed.
	if failure, ok := errors.AsType[*entry.Failure](err); ok {
		return failure
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &entry.Failure{Class: entry.ThisEndpoint, Err: err, Cure: certificateCure}
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return &entry.Failure{Class: entry.ThisEndpoint, Err: err, Cure: plainHTTPCure}
	}
	switch {
	case pace.IsStall(err):
		err = fmt.Errorf("the connection made no progress (stallTimeout): %w", err)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("the connection was closed: %w", err)
	}
	return &entry.Failure{Class: entry.Transient, Err: err, Cure: networkCure}
}
