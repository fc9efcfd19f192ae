package s3

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

const tagsHeader = "X-Amz-Tagging"

func encodeTags(tags store.Tags) string {
	query := url.Values{}
	for key, value := range tags {
		query.Set(key, value)
	}
	return encodeQuery(query)
}

// tagCountOf reports whether the reply has a count. Most servers state none for an object without tags.
func tagCountOf(header http.Header) (count int, stated bool) {
	count, err := strconv.Atoi(vendorHeader(header, "Tagging-Count"))
	return count, err == nil
}

// noteTags gives the metadata a way to read the object's tags, unless the reply shows that it has none.
func (b *Bucket) noteTags(meta *store.Meta, key entry.Key, header http.Header) {
	count, stated := tagCountOf(header)
	meta.TagCount = count
	switch {
	case count > 0:
		b.learned.tagsNeedNoAsking.Store(true)
		meta.ReadTags = func(ctx context.Context) (store.Tags, error) { return b.readTags(ctx, key) }
	case !stated && !b.countsTags(header):
		meta.ReadTags = func(ctx context.Context) (store.Tags, error) { return b.askForTags(ctx, key) }
	}
}

// countsTags reports whether a reply without a count is known to be of an object without tags.
func (b *Bucket) countsTags(header http.Header) bool {
	isKnown := b.provider.CountsTags || b.learned.software.Load() != nil || isFromCeph(header)
	return isKnown || b.learned.tagsNeedNoAsking.Load()
}

// askForTags is for a server that may not count them. One that will not tell is not asked again.
func (b *Bucket) askForTags(ctx context.Context, key entry.Key) (store.Tags, error) {
	if b.learned.tagsNeedNoAsking.Load() {
		return nil, nil
	}
	tags, err := b.readTags(ctx, key)
	denied := errors.Is(err, store.ErrDenied)
	if !denied && !errors.Is(err, store.ErrRejected) {
		return tags, err
	}
	if wasFirst := b.learned.tagsNeedNoAsking.CompareAndSwap(false, true); wasFirst && denied {
		b.notify("these credentials may not read tags, so copies lack any that objects have; grant s3:GetObjectTagging")
	}
	return nil, nil
}

func (b *Bucket) readTags(ctx context.Context, key entry.Key) (tags store.Tags, err error) {
	op := &operation{key: b.fullKey(key)}
	op.vet = func(_ context.Context, r *reply) (bool, error) {
		if r.root != "Tagging" && r.etag() != "" {
			return false, fmt.Errorf("%w: the server takes a request for tags for one for the object", store.ErrRejected)
		}
		return r.root == "Tagging", nil
	}
	err = b.do(ctx, bySDK(b, op, sdkCall[sdk.GetObjectTaggingInput, sdk.GetObjectTaggingOutput]{
		method: (*sdk.Client).GetObjectTagging,
		input:  &sdk.GetObjectTaggingInput{Bucket: &b.opts.Bucket, Key: &op.key},
		read: func(output *sdk.GetObjectTaggingOutput) error {
			tags = store.Tags{}
			for _, tag := range output.TagSet {
				tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
			}
			return nil
		},
	}))
	if codeOf(err) == "NoSuchTagSet" {
		return nil, nil
	}
	return tags, err
}

// putTags is only for a server that has shown that it knows tags. Any other might store the request as the object's bytes.
func (b *Bucket) putTags(ctx context.Context, key entry.Key, tags store.Tags) error {
	tagging := &types.Tagging{}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		tagging.TagSet = append(tagging.TagSet, types.Tag{Key: &key, Value: new(tags[key])})
	}
	op := &operation{key: b.fullKey(key)}
	op.vet = func(_ context.Context, r *reply) (bool, error) { return !r.isPage(), nil }
	return b.do(ctx, bySDK(b, op, sdkCall[sdk.PutObjectTaggingInput, sdk.PutObjectTaggingOutput]{
		method:  (*sdk.Client).PutObjectTagging,
		input:   &sdk.PutObjectTaggingInput{Bucket: &b.opts.Bucket, Key: &op.key, Tagging: tagging},
		options: []sdkOption{withContentMD5},
	}))
}
