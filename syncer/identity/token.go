package identity

import (
	"crypto/rand"
	"fmt"

	"sync-agent/syncer/hashing"
	"sync-agent/syncer/store"
)

// A multipart upload's token is in its object's metadata. Since no MD5 is, the token states the
// object's shape. Other bytes under that metadata seldom have it.
const tokenFormat = "%12s-%x-%x"

func NewToken(size, partSize int64) string {
	return fmt.Sprintf(tokenFormat, rand.Text()[:12], size, hashing.CountParts(size, partSize))
}

// shapeInToken fails for an object that has no token, or one that is only random.
func shapeInToken(head *store.Head) (size, parts int64, err error) {
	var random string
	_, err = fmt.Sscanf(head.Meta.User[store.MetaUpload], tokenFormat, &random, &size, &parts)
	return size, parts, err
}

// hasTokensSize is true also of an object that states none.
func hasTokensSize(head *store.Head) bool {
	size, _, err := shapeInToken(head)
	return err != nil || head.Size == size
}

// hasTokensParts is true also where they cannot be counted.
func hasTokensParts(head *store.Head) bool {
	_, parts, err := shapeInToken(head)
	etag, countsParts := ParseETag(head.ETag)
	return err != nil || !countsParts || etag.Parts == parts
}
