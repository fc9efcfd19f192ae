package s3

import (
	"context"
	"errors"
	"strings"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func (b *Bucket) Delete(ctx context.Context, key entry.Key) error {
	full := b.fullKey(key)
	if b.provider.holdsHDFSBlocks(full) {
		return entry.Refusal(hdfsBlocksFlaw, "exclude it")
	}
	op := &operation{key: full}
	op.vet = func(ctx context.Context, r *reply) (bool, error) { return b.vetDelete(ctx, full, r) }
	err := b.do(ctx, bySDK(b, op, sdkCall[sdk.DeleteObjectInput, sdk.DeleteObjectOutput]{
		method: (*sdk.Client).DeleteObject,
		input:  &sdk.DeleteObjectInput{Bucket: &b.opts.Bucket, Key: &full},
	}))
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// versionName has a whole key. Its ID is empty for the current object.
type versionName struct{ key, id string }

// batchAnswers has nil for what the server says it has deleted, and otherwise its refusal, which has no status.
type batchAnswers map[versionName]*Error

// deleteObjectsOperation adds the server's answers. It may leave some objects without one.
func (b *Bucket) deleteObjectsOperation(objects []types.ObjectIdentifier, answers batchAnswers) *operation {
	nameOf := func(key, id *string) versionName { return versionName{unmask(aws.ToString(key)), aws.ToString(id)} }
	return bySDK(b, &operation{roots: anyResult}, sdkCall[sdk.DeleteObjectsInput, sdk.DeleteObjectsOutput]{
		method:  (*sdk.Client).DeleteObjects,
		input:   &sdk.DeleteObjectsInput{Bucket: &b.opts.Bucket, Delete: &types.Delete{Objects: objects}},
		options: []sdkOption{withContentMD5},
		read: func(output *sdk.DeleteObjectsOutput) error {
			for _, deleted := range output.Deleted {
				answers[nameOf(deleted.Key, deleted.VersionId)] = nil
			}
			for _, failed := range output.Errors {
				answers[nameOf(failed.Key, failed.VersionId)] = &Error{Code: aws.ToString(failed.Code), Message: unmask(aws.ToString(failed.Message))}
			}
			return nil
		},
	})
}

// survivesXML reports whether every server reads the key from a document as it was written.
// Some trim a text, some decode it as they would a URL, and none need take a control character.
func survivesXML(key string) bool {
	isUnsafe := func(r rune) bool { return unicode.IsControl(r) || isIllegalInXML(r) || r == '%' }
	return key == strings.TrimSpace(key) && !strings.ContainsFunc(key, isUnsafe)
}
