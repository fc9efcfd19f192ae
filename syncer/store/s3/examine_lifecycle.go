package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/dustin/go-humanize/english"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

func (b *Bucket) lifecycleRules(ctx context.Context) (rules []types.LifecycleRule, err error) {
	type call = sdkCall[sdk.GetBucketLifecycleConfigurationInput, sdk.GetBucketLifecycleConfigurationOutput]
	op := &operation{roots: []string{"LifecycleConfiguration", "Result"}}
	err = b.do(ctx, bySDK(b, op, call{
		method: (*sdk.Client).GetBucketLifecycleConfiguration,
		input:  &sdk.GetBucketLifecycleConfigurationInput{Bucket: &b.opts.Bucket},
		read: func(output *sdk.GetBucketLifecycleConfigurationOutput) error {
			rules = output.Rules
			return nil
		},
	}))
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return rules, err
}

// ExamineLifecycle tells of the rules that limit how far back the prefix can go. A job runs whatever it finds.
func (b *Bucket) ExamineLifecycle(ctx context.Context, hasCatalog bool) (finding store.Finding) {
	const unknown = "it is not known when old versions or the catalog expire"
	rules, err := b.lifecycleRules(pace.Impatient(ctx))
	switch {
	case errors.Is(err, store.ErrDenied):
		finding = notable("grant s3:GetLifecycleConfiguration", "not allowed: %s", unknown)
	case isNotImplemented(err):
		finding = notable("", "the server does not implement the request for its rules, so %s", unknown)
	case err != nil:
		finding = notable("", "the rules cannot be read, so %s: %v", unknown, err)
	case slices.ContainsFunc(rules, func(rule types.LifecycleRule) bool { return rule.Status == "" }):
		finding = notable("", "the rules are not in S3's form, so %s", unknown)
	default:
		finding = judgeLifecycle(rules, b.opts.Prefix, hasCatalog)
	}
	finding.Name = "lifecycle"
	return finding
}

func judgeLifecycle(rules []types.LifecycleRule, prefix string, hasCatalog bool) store.Finding {
	catalog := prefix + string(entry.CatalogFolder)
	var ofCatalog, ofVersions []string
	for _, rule := range rules {
		if rule.Status != types.ExpirationStatusEnabled {
			continue
		}
		scope := scopeOf(rule)
		told := func(actions []string) string {
			return fmt.Sprintf("rule %.64q%s %s", aws.ToString(rule.ID), scope.narrowing(prefix), strings.Join(actions, " and "))
		}
		// The catalog's objects are never replaced, and have no tags.
		reachesCatalog := hasCatalog && scope.meets(catalog) && !scope.needsTags
		if actions := actionsOnCatalog(rule); len(actions) > 0 && reachesCatalog {
			ofCatalog = append(ofCatalog, told(actions))
		}
		if actions := actionsOnNoncurrent(rule); len(actions) > 0 && scope.meets(prefix) {
			ofVersions = append(ofVersions, told(actions))
		}
	}
	switch {
	case len(ofCatalog) > 0:
		return risky("keep such rules away from "+catalog,
			"%s; a moment cannot be restored once any part of its catalog is expired or archived", strings.Join(slices.Concat(ofCatalog, ofVersions), "; "))
	case len(ofVersions) > 0:
		return good("%s", strings.Join(ofVersions, "; "))
	}
	return good("no rule expires or archives old versions or the catalog here")
}

// ruleScope is which objects a lifecycle rule applies to.
type ruleScope struct {
	prefix               string
	needsTags, needsSize bool
}

func scopeOf(rule types.LifecycleRule) ruleScope {
	filter := cmp.Or(rule.Filter, &types.LifecycleRuleFilter{})
	and := cmp.Or(filter.And, &types.LifecycleRuleAndOperator{})
	sizes := []*int64{filter.ObjectSizeGreaterThan, filter.ObjectSizeLessThan, and.ObjectSizeGreaterThan, and.ObjectSizeLessThan}
	return ruleScope{
		prefix:    cmp.Or(aws.ToString(and.Prefix), aws.ToString(filter.Prefix), aws.ToString(rule.Prefix)), //nolint:staticcheck // older rules have it
		needsTags: filter.Tag != nil && aws.ToString(filter.Tag.Key) != "" || len(and.Tags) > 0,
		needsSize: slices.ContainsFunc(sizes, func(size *int64) bool { return aws.ToInt64(size) > 0 }),
	}
}

func (s ruleScope) meets(prefix string) bool {
	return strings.HasPrefix(prefix, s.prefix) || strings.HasPrefix(s.prefix, prefix)
}

// narrowing is empty if the rule applies to everything under the prefix.
func (s ruleScope) narrowing(prefix string) string {
	var limits []string
	if len(s.prefix) > len(prefix) {
		limits = append(limits, fmt.Sprintf("under %q", s.prefix))
	}
	if s.needsTags {
		limits = append(limits, "with certain tags")
	}
	if s.needsSize {
		limits = append(limits, "of certain sizes")
	}
	if len(limits) == 0 {
		return ""
	}
	return " (only " + strings.Join(limits, ", ") + ")"
}

func actionsOnCatalog(rule types.LifecycleRule) (actions []string) {
	when := func(days *int32, date *time.Time) string {
		if date != nil {
			return "from " + date.Format(time.DateOnly)
		}
		return "after " + inDays(days)
	}
	for _, transition := range rule.Transitions {
		if isArchiveClass(string(transition.StorageClass)) {
			actions = append(actions, "archives the catalog "+when(transition.Days, transition.Date))
		}
	}
	// One with neither only removes delete markers.
	if expiration := rule.Expiration; expiration != nil && (aws.ToInt32(expiration.Days) > 0 || expiration.Date != nil) {
		actions = append(actions, "expires the catalog "+when(expiration.Days, expiration.Date))
	}
	return actions
}

func actionsOnNoncurrent(rule types.LifecycleRule) (actions []string) {
	when := func(days, spared *int32) string {
		text := inDays(days) + " after they are replaced"
		if aws.ToInt32(spared) > 0 {
			text += fmt.Sprintf(", but for each file's newest %d", *spared)
		}
		return text
	}
	for _, transition := range rule.NoncurrentVersionTransitions {
		if isArchiveClass(string(transition.StorageClass)) {
			actions = append(actions, "archives old versions "+when(transition.NoncurrentDays, transition.NewerNoncurrentVersions))
		}
	}
	if expiration := rule.NoncurrentVersionExpiration; expiration != nil {
		actions = append(actions, "expires old versions "+when(expiration.NoncurrentDays, expiration.NewerNoncurrentVersions))
	}
	return actions
}

func inDays(days *int32) string { return english.Plural(int(aws.ToInt32(days)), "day", "") }
