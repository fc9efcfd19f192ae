package s3

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
)

const (
	defaultSessionName = "sync-agent"
	// sessionLength is the longest that every role allows.
	sessionLength = time.Hour
)

var sessionNameSyntax = lazyregexp.New(`^[\w+=,.@-]{2,64}$`)

// checkRole refuses what STS would, before any request.
func checkRole(remote *Remote) error {
	switch {
	case remote.RoleARN == "" && remote.ExternalID+remote.RoleSessionName != "":
		return entry.Refusal("externalId and roleSessionName have no effect by themselves", "set roleArn too")
	case remote.RoleARN != "" && !arn.IsARN(remote.RoleARN):
		return entry.Refusal(fmt.Sprintf("roleArn cannot be %.64q", remote.RoleARN), "write arn:aws:iam::ACCOUNT:role/NAME")
	case remote.RoleSessionName != "" && !sessionNameSyntax.MatchString(remote.RoleSessionName):
		return entry.Refusal(fmt.Sprintf("roleSessionName cannot be %.80q", remote.RoleSessionName),
			"write 2 to 64 letters, digits and _+=,.@-")
	}
	return nil
}

// credentialsFrom gives the config's credentials, or those of the role that they assume. The SDK renews a role's in time.
func (b *Bucket) credentialsFrom(config *aws.Config) (aws.CredentialsProvider, error) {
	if b.opts.RoleARN == "" {
		return config.Credentials, nil
	}
	client := sts.NewFromConfig(*config, b.routeSTS)
	if client.Options().BaseEndpoint == nil && !b.provider.isAmazon() {
		return nil, entry.Refusal(b.provider.Title+" has no STS that is known, so roleArn cannot be assumed",
			"remove roleArn, or set AWS_ENDPOINT_URL_STS")
	}
	role := stscreds.NewAssumeRoleProvider(client, b.opts.RoleARN, func(options *stscreds.AssumeRoleOptions) {
		options.ExternalID = optional(b.opts.ExternalID)
		options.RoleSessionName = cmp.Or(b.opts.RoleSessionName, defaultSessionName)
		options.Duration = sessionLength
	})
	return aws.NewCredentialsCache(role), nil
}

// routeSTS asks the remote's own service for the role, so that Amazon's never sees another's keys.
// A server that an operator runs answers for STS at its one endpoint.
func (b *Bucket) routeSTS(options *sts.Options) {
	options.HTTPClient = &http.Client{
		Transport:     b.transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	switch {
	case options.BaseEndpoint != nil:
	case !b.provider.isHosted():
		options.BaseEndpoint = &b.opts.Endpoint
	case b.provider.STSEndpoint != "":
		options.BaseEndpoint = &b.provider.STSEndpoint
		options.Region = defaultRegion
	}
}

// stsCure is empty unless a request to STS has failed.
func stsCure(err error) string {
	call, ok := errors.AsType[*smithy.OperationError](err)
	if !ok || call.ServiceID != sts.ServiceID {
		return ""
	}
	if _, nested := errors.AsType[*smithy.OperationError](call.Err); nested {
		return stsCure(call.Err) // the credentials that were to assume the role are what is missing
	}
	if _, unsent := errors.AsType[*smithyhttp.RequestSendError](err); unsent {
		return "check the network and any proxy on the way to STS, or set AWS_ENDPOINT_URL_STS"
	}
	if _, answered := errors.AsType[*smithyhttp.ResponseError](err); answered {
		return "check the keys, the role's ARN and external ID, and that the role's trust policy lets them assume it"
	}
	return ""
}
