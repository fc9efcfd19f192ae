package s3

import "sync-agent/syncer/store"

// hasSureETag reports whether bytes that do not fit the object's ETag are damaged beyond doubt.
// Another tool's parts may differ in size, and then their ETag cannot be worked out.
func (b *Bucket) hasSureETag(head *store.Head) bool {
	whole := md5Of(head.ETag).Sum
	isOwnUpload := whole == nil && head.Meta.User[store.MetaUpload] != ""
	switch {
	case b.provider.isAmazon():
		return whole != nil || isOwnUpload
	case head.Meta.Storage.Encryption != "":
		return false
	case b.runs(minio) && whole != nil:
		return !mayBeUUID(whole) // under --no-compat, MinIO gives one in place of an MD5
	}
	// The agent has sent each part's MD5 unless the object has a CRC64, which is then checked instead.
	return isOwnUpload && b.learned.software.Load() != nil
}

// mayBeUUID goes by the bits that give a random one's version and variant.
func mayBeUUID(sum []byte) bool { return sum[6]>>4 == 4 && sum[8]>>6 == 2 }
