package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
	"sync-agent/syncer/store"
)

const (
	aclHeader         = "X-Amz-Acl"
	payerHeader       = "X-Amz-Request-Payer"
	ownerHeader       = "X-Amz-Expected-Bucket-Owner"
	sourceOwnerHeader = "X-Amz-Source-Expected-Bucket-Owner"
)

var (
	amazonAccountID = lazyregexp.New(`^\d{12}$`)
	// otherAccountID allows for the names that other servers give their users.
	otherAccountID = lazyregexp.New(`^[[:graph:]]{1,256}$`)
)

// settleAccount refuses settings that contradict each other, and spells the owner as the server does.
func (p *Provider) settleAccount(remote *Remote) error {
	switch {
	case remote.Anonymous && remote.RoleARN != "":
		return entry.Refusal("an anonymous remote has no credentials with which to assume roleArn", "remove one of the two")
	case remote.Anonymous && remote.RequesterPays:
		return entry.Refusal("requesterPays needs an account to charge, and the remote is anonymous", "remove one of the two")
	case remote.ExpectedBucketOwner == "":
		return nil
	}
	syntax := otherAccountID
	if p.isAmazon() {
		syntax = amazonAccountID
		// Amazon's console shows an ID in groups of four.
		remote.ExpectedBucketOwner = strings.ReplaceAll(remote.ExpectedBucketOwner, "-", "")
	}
	if !syntax.MatchString(remote.ExpectedBucketOwner) {
		return entry.Refusal(fmt.Sprintf("expectedBucketOwner cannot be %.64q", remote.ExpectedBucketOwner),
			"write the ID of the account that owns the bucket; Amazon's have 12 digits")
	}
	return nil
}

// addAccountHeaders says who pays for a request, and whose buckets it may touch.
func (b *Bucket) addAccountHeaders(op *operation, header http.Header) {
	if b.opts.RequesterPays || op.source.RequesterPays {
		header[payerHeader] = []string{"requester"}
	}
	if owner := *cmp.Or(op.owner, &b.opts.ExpectedBucketOwner); owner != "" {
		header[ownerHeader] = []string{owner}
	}
	if op.source.Owner != "" {
		header[sourceOwnerHeader] = []string{op.source.Owner}
	}
}

// aclOf keeps the agent's own objects from others' eyes: they have the names and bytes of deleted files.
// The bucket's owner must be able to read them, or a restore from that account would bring those files back.
func (b *Bucket) aclOf(key entry.Key) string {
	grantsToOthers := b.opts.ACL != "" && !strings.HasPrefix(b.opts.ACL, "bucket-owner-")
	if grantsToOthers && entry.Key(b.fullKey(key)).Reserved() {
		return ""
	}
	return b.opts.ACL
}

// checkOwnerIsEnforced lists in the name of another owner, which must be refused.
// A server that does not know the header takes any bucket for the expected one.
func (b *Bucket) checkOwnerIsEnforced(ctx context.Context) error {
	if b.opts.ExpectedBucketOwner == "" || b.provider.isAmazon() {
		return nil
	}
	otherOwner := "000000000000"
	if b.opts.ExpectedBucketOwner == otherOwner {
		otherOwner = "000000000001"
	}
	err := b.listExpecting(ctx, otherOwner)
	switch {
	case err == nil:
		return entry.Refusal("the server ignores expectedBucketOwner, so it is not known whose bucket this is",
			"make sure of that in another way, and remove the setting")
	case errors.Is(err, store.ErrDenied), errors.Is(err, store.ErrRejected):
		return nil
	}
	return err
}

// checkOwnerIsExpected is for a listing that was denied. If one that expects no owner is allowed, the owner was the reason.
func (b *Bucket) checkOwnerIsExpected(ctx context.Context) error {
	if b.opts.ExpectedBucketOwner == "" {
		return nil
	}
	if err := b.listExpecting(ctx, ""); err != nil {
		return err
	}
	return entry.Refusal("the bucket belongs to another account than expectedBucketOwner, "+b.opts.ExpectedBucketOwner,
		"check the bucket's name and the account's ID")
}

func (b *Bucket) listExpecting(ctx context.Context, owner string) error {
	_, err := b.fetch(ctx, &listing{prefix: b.opts.Prefix, byDirectory: true, pageSize: 1, owner: &owner})
	return err
}

// denialHints names the settings that can be behind a 403, which never says so itself.
func (b *Bucket) denialHints(sent *http.Request) (hints string) {
	if sent.Header.Get(aclHeader) != "" {
		hints += "; acl also needs s3:PutObjectAcl, and a bucket that does not block public ACLs"
	}
	if sent.Header.Get(ownerHeader)+sent.Header.Get(sourceOwnerHeader) != "" {
		hints += "; a bucket of another account than expectedBucketOwner is refused in the same way"
	}
	mayChargeRequester := b.provider.isAmazon() && !b.opts.RequesterPays
	if mayChargeRequester && sent.Method == http.MethodGet {
		hints += "; if the bucket charges its readers, set requesterPays: true"
	}
	return hints
}
