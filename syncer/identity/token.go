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

// contradictsToken reports whether the object cannot be what the upload in its metadata made.
func contradictsToken(head *store.Head) bool {
	var random string
	var size, parts int64
	if _, err := fmt.Sscanf(head.Meta.User[store.MetaUpload], tokenFormat, &random, &size, &parts); err != nil {
		return false
	}
	etag, countsParts := parseETag(head.ETag)
	return head.Size != size || countsParts && etag.parts != parts
}
