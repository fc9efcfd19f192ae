package s3

import (
	"net/http"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// diagnosis is how far a refusal reaches, what it means to the engine, and what a user can do.
type diagnosis struct {
	class   entry.Class
	meaning error
	cure    string
}

const (
	addressingCure = "check the endpoint and its addressing with agent check"
	damageCure     = "check the network between here and the endpoint"
	nameClashCure  = "this server cannot hold a file and a folder of one name; move the old one to another key there"
)

// endpointFault pauses the job until it is mended.
func endpointFault(cure string) diagnosis { return diagnosis{class: entry.ThisEndpoint, cure: cure} }

// wrongSetting is for a refusal that every request would meet, however long it waited.
func wrongSetting(cure string) diagnosis {
	return diagnosis{class: entry.ThisEndpoint, meaning: pace.ErrHopeless, cure: cure}
}

var (
	wrongKeys    = endpointFault("check the access key ID and the secret key")
	staleKeys    = endpointFault("renew the credentials; the files in ~/.aws are read again by themselves")
	lockedOut    = endpointFault("ask the provider why the account is locked or suspended")
	wrongRegion  = endpointFault("check the region and the endpoint")
	outOfSpace   = endpointFault("free some space at the destination, or raise its quota")
	proxyRefuses = endpointFault("check the proxy's rules, and give it a login as proxy: http://USER:PASSWORD@HOST:PORT")

	aclRefused = wrongSetting("this bucket takes no such ACL: remove acl, and grant access in the bucket's policy")

	wrongClock  = diagnosis{class: entry.Transient, cure: "set this machine's clock"}
	damaged     = diagnosis{class: entry.Transient, meaning: store.ErrRejected, cure: damageCure}
	serverFault = diagnosis{class: entry.Transient, cure: "look at the server's log, or try again later"}
	throttled   = diagnosis{class: entry.Throttled, cure: "try again later, or set requestsPerSecond"}

	changed  = diagnosis{meaning: store.ErrPrecondition, cure: "something else writes to this key; run again"}
	tooLarge = diagnosis{meaning: store.ErrRejected, cure: bodyLimitCure}

	// The first is transient, because a file that became a directory may be on its way out.
	parentIsFile = diagnosis{class: entry.Transient, cure: nameClashCure}
	keyIsFolder  = diagnosis{cure: nameClashCure}
)

// conflictCode is Amazon's answer to a conditional write that has met another request. The object may be unchanged.
const conflictCode = "ConditionalRequestConflict"

// uploadSpoiled has the parts sent again, in a new upload: after a conflict, the old one can never be completed.
var uploadSpoiled = diagnosis{meaning: store.ErrRejected, cure: changed.cure}

var errChanged = entry.WithCure(store.ErrPrecondition, changed.cure)

var byCode = map[string]diagnosis{
	"NoSuchKey":          {meaning: store.ErrNotFound},
	"NoSuchVersion":      {meaning: store.ErrNotFound},
	"NoSuchUpload":       {meaning: store.ErrNoSuchUpload},
	"NoSuchBucket":       endpointFault("create the bucket, or check its name, the region and the endpoint"),
	"MetadataTooLarge":   {meaning: store.ErrRejected, cure: "shorten the object's metadata at the source, or exclude it"},
	"InvalidObjectState": {meaning: store.ErrArchived, cure: "thaw it first, with agent sync --once --thaw"},

	// It comes with status 503, but asking more slowly does not help.
	"GlacierExpeditedRetrievalNotAvailable": {cure: "try again later, or set thawTier: standard"},

	"InvalidBucketName":          wrongSetting("check the bucket's name"),
	"InvalidStorageClass":        wrongSetting("set storageClass to one that the provider has"),
	"PathStyleDomainForbidden":   wrongSetting("set provider, or addressing: virtual"),
	"PublicEndpointForbidden":    wrongSetting("use the internal endpoint, or a custom domain with addressing: domain"),
	"SecondLevelDomainForbidden": wrongSetting("set provider, or addressing: virtual"),

	"InvalidAccessKeyId":    wrongKeys,
	"SignatureDoesNotMatch": wrongKeys,
	"InvalidSecurity":       wrongKeys,
	"AccountProblem":        wrongKeys,
	"AllAccessDisabled":     wrongKeys,
	"XAdminUserNotFound":    wrongKeys,

	"AccountNotActivated":   lockedOut,
	"AuthenticationLockout": lockedOut,
	"UserDisable":           lockedOut,
	"UserSuspended":         lockedOut,

	"ExpiredToken":         staleKeys,
	"InvalidToken":         staleKeys,
	"TokenRefreshRequired": staleKeys,
	"InvalidTokenId":       staleKeys,
	"SecurityTokenExpired": staleKeys,
	"InvalidSecurityToken": staleKeys,

	"AuthorizationHeaderMalformed":       wrongRegion,
	"PermanentRedirect":                  wrongRegion,
	"IllegalLocationConstraintException": wrongRegion,

	"QuotaExceeded":                  outOfSpace,
	"XMinioStorageFull":              outOfSpace,
	"XMinioAdminBucketQuotaExceeded": outOfSpace,

	"BadDigest":                   damaged,
	"InvalidDigest":               damaged,
	"XAmzContentChecksumMismatch": damaged,
	"IncompleteBody":              damaged,
	"RequestTimeout":              damaged,

	"SlowDown":                 throttled,
	"KMS.ThrottlingException":  throttled,
	"ThrottlingException":      throttled,
	"RequestRateLimitExceeded": throttled,

	"PreconditionFailed": changed,
	"FileAlreadyExists":  changed,

	conflictCode: {class: entry.Transient, cure: changed.cure},

	"RequestTimeTooSkewed": wrongClock,
	"OperationAborted":     serverFault,

	"ObjectParentIsFile":            parentIsFile,
	"ExistingObjectIsFile":          parentIsFile,
	"XMinioParentIsObject":          parentIsFile,
	"ExistingObjectIsDirectory":     keyIsFolder,
	"XMinioObjectExistsAsDirectory": keyIsFolder,
	"ErrDirectoryNotEmpty":          keyIsFolder,
}

var ossEndpoint = lazyregexp.New(`^(?:s3\.)?oss-([a-z0-9-]+?)(?:-internal)?\.aliyuncs\.com$`)

// byMessage knows the refusals that concern a whole account or bucket, and have the code of one that concerns a key.
func byMessage(refused *Error) (found diagnosis, known bool) {
	switch {
	case strings.Contains(strings.ToLower(refused.Message), "cap exceeded"): // B2
		return endpointFault("raise the account's cap, or wait for the next day's"), true
	case !strings.Contains(refused.Message, "must be addressed using the specified endpoint"): // OSS
		return diagnosis{}, false
	}
	if region := ossEndpoint.FindStringSubmatch(refused.Endpoint); region != nil {
		return wrongSetting("set region: " + region[1] + ", or that region's endpoint"), true
	}
	return wrongSetting(wrongRegion.cure), true
}

// byStatus is for a refusal whose code is missing or not known.
func byStatus(status int) diagnosis {
	const (
		qiniuThrottle = 573
		// MinIO answers so when a request is cancelled on its side, as all are when it stops.
		clientDisconnected = 499
	)
	switch {
	case status == http.StatusNotFound:
		return diagnosis{meaning: store.ErrNotFound, cure: addressingCure}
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
	case status == http.StatusRequestEntityTooLarge:
		return tooLarge
	case status == http.StatusInsufficientStorage:
		return outOfSpace
	case status == clientDisconnected:
		return serverFault
	case status < http.StatusBadRequest:
		return wrongRegion
	case status >= http.StatusInternalServerError && status != http.StatusNotImplemented, status == http.StatusRequestTimeout:
		return serverFault
	}
	return diagnosis{meaning: store.ErrRejected, cure: "run agent check to see what this endpoint supports"}
}
