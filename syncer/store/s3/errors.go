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
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// Error is a server's refusal. Of its document only the code and the message are
// shown: the rest can repeat keys and tokens.
type Error struct {
	XMLName xml.Name `xml:"Error"`
	Status  int      `xml:"-"`
	Code    string
	Message string
	Region  string
	meaning error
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

// concernsEncryption goes by the words, since each server has its own code for it.
func (e *Error) concernsEncryption() bool {
	words := strings.ToLower(e.Code + e.Message)
	return e.notImplemented() || e.Status == http.StatusBadRequest && (strings.Contains(words, "encryption") || strings.Contains(words, "kms"))
}

type diagnosis struct {
	class   entry.Class
	meaning error
	cure    string
}

var (
	wrongKeys    = diagnosis{class: entry.ThisEndpoint, cure: "check the access key ID and the secret key"}
	staleKeys    = diagnosis{class: entry.ThisEndpoint, cure: "renew the credentials; the files in ~/.aws are read again by themselves"}
	wrongRegion  = diagnosis{class: entry.ThisEndpoint, cure: "check the region and the endpoint"}
	outOfSpace   = diagnosis{class: entry.ThisEndpoint, cure: "free some space at the destination, or raise its quota"}
	damaged      = diagnosis{class: entry.Transient, meaning: store.ErrRejected, cure: "check the network between here and the endpoint"}
	serverFault  = diagnosis{class: entry.Transient, cure: "look at the server's log, or try again later"}
	throttled    = diagnosis{class: entry.Throttled, cure: "try again later, or set requestsPerSecond"}
	changed      = diagnosis{meaning: store.ErrPrecondition, cure: "something else writes to this key; run again"}
	proxyRefuses = diagnosis{class: entry.ThisEndpoint, cure: "check the proxy's rules, and give it a login as proxy: http://USER:PASSWORD@HOST:PORT"}
	nameClash    = diagnosis{class: entry.Transient, cure: "this server cannot hold a file and a folder of one name; remove the old one there"}
)

var errChanged = entry.WithCure(store.ErrPrecondition, changed.cure)

// wrongSetting is for a refusal that every request would meet, however long it waited.
func wrongSetting(cure string) diagnosis {
	return diagnosis{class: entry.ThisEndpoint, meaning: pace.ErrHopeless, cure: cure}
}

var byCode = map[string]diagnosis{
	"NoSuchKey":    {meaning: store.ErrNotFound},
	"NoSuchUpload": {meaning: store.ErrNoSuchUpload},
	"NoSuchBucket": {class: entry.ThisEndpoint, cure: "create the bucket, or check its name, the region and the endpoint"},

	"InvalidBucketName":          wrongSetting("check the bucket's name"),
	"InvalidStorageClass":        wrongSetting("set storageClass to one that the provider has"),
	"PathStyleDomainForbidden":   wrongSetting("set provider, or addressing: virtual"),
	"PublicEndpointForbidden":    wrongSetting("use the internal endpoint, or a custom domain with addressing: domain"),
	"SecondLevelDomainForbidden": wrongSetting("set provider, or addressing: virtual"),
	"MetadataTooLarge":           {meaning: store.ErrRejected, cure: "shorten the object's metadata at the source, or exclude it"},
	"RequestTimeTooSkewed":       {class: entry.Transient, cure: "set this machine's clock"},
	"InvalidObjectState":         {meaning: store.ErrArchived, cure: "thaw it first, with agent sync --once --thaw"},

	"InvalidAccessKeyId": wrongKeys, "SignatureDoesNotMatch": wrongKeys, "InvalidSecurity": wrongKeys,
	"AccountProblem": wrongKeys, "AllAccessDisabled": wrongKeys, "XAdminUserNotFound": wrongKeys,
	"ExpiredToken": staleKeys, "InvalidToken": staleKeys, "TokenRefreshRequired": staleKeys,
	"InvalidTokenId": staleKeys, "SecurityTokenExpired": staleKeys, "InvalidSecurityToken": staleKeys,
	"AuthorizationHeaderMalformed": wrongRegion, "PermanentRedirect": wrongRegion, "IllegalLocationConstraintException": wrongRegion,
	"QuotaExceeded": outOfSpace, "XMinioStorageFull": outOfSpace, "XMinioAdminBucketQuotaExceeded": outOfSpace,
	"BadDigest": damaged, "InvalidDigest": damaged, "XAmzContentChecksumMismatch": damaged,
	"IncompleteBody": damaged, "RequestTimeout": damaged,
	"SlowDown": throttled, "KMS.ThrottlingException": throttled, "ThrottlingException": throttled, "RequestRateLimitExceeded": throttled,
	"PreconditionFailed": changed, "FileAlreadyExists": changed, "ConditionalRequestConflict": changed,
	"OperationAborted": serverFault,
	// Passing, because a file that became a directory is being removed meanwhile.
	"ObjectParentIsFile": nameClash, "ExistingObjectIsFile": nameClash, "XMinioParentIsObject": nameClash,
	"ExistingObjectIsDirectory": {cure: nameClash.cure}, "XMinioObjectExistsAsDirectory": {cure: nameClash.cure},
}

func byStatus(status int) diagnosis {
	const qiniuThrottle = 573
	switch {
	case status == http.StatusNotFound:
		return diagnosis{meaning: store.ErrNotFound, cure: "check the endpoint and its addressing with agent check"}
	case status == http.StatusForbidden:
		return diagnosis{meaning: store.ErrDenied, cure: "grant these credentials the permission, in their policy or the bucket's"}
	case status == http.StatusProxyAuthRequired:
		return proxyRefuses
	case status == http.StatusUnauthorized:
		return wrongKeys
	case status == http.StatusPreconditionFailed, status == http.StatusRequestedRangeNotSatisfiable:
		return changed
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable, status == qiniuThrottle:
		return throttled
	case status == http.StatusInsufficientStorage:
		return outOfSpace
	case status < http.StatusBadRequest:
		return wrongRegion
	case status >= http.StatusInternalServerError && status != http.StatusNotImplemented, status == http.StatusRequestTimeout:
		return serverFault
	}
	return diagnosis{meaning: store.ErrRejected, cure: "run agent check to see what this endpoint supports"}
}

func (e *Error) classify() *entry.Failure {
	found, known := byCode[e.Code]
	if !known {
		found = byStatus(e.Status)
	}
	return e.diagnosed(found)
}

func (e *Error) diagnosed(found diagnosis) *entry.Failure {
	e.meaning = found.meaning
	return &entry.Failure{Class: found.class, Err: e, Cure: found.cure}
}

func networkFailure(err error) error {
	// A body's reader fails for reasons of its own, which are already classed.
	if failure, ok := errors.AsType[*entry.Failure](err); ok {
		return failure
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &entry.Failure{Class: entry.ThisEndpoint, Err: err, Cure: "check the endpoint's name, or set caFile to its CA's certificate"}
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return &entry.Failure{Class: entry.ThisEndpoint, Err: err, Cure: "if the server has no TLS, start the endpoint with http://"}
	}
	if pace.IsStall(err) {
		err = fmt.Errorf("the connection made no progress (stallTimeout): %w", err)
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the connection was closed: %w", err)
	}
	return &entry.Failure{Class: entry.Transient, Err: err, Cure: "check the endpoint and the network"}
}
