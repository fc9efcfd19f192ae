package safety

import (
	"crypto/md5"
	"encoding/base64"
	"encoding/hex"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// Under SSE-S3, which is every AWS bucket's default, an ETag is still the MD5 of the bytes. So it outranks an MD5
// in the metadata, which outlives the bytes that it was stated for.
func TestAStaleMD5IsNotAdoptedUnderSSES3(t *testing.T) {
	t.Parallel()
	sum := md5.Sum([]byte("the file"))
	spellings := map[string]string{"md5": hex.EncodeToString(sum[:]), "md5chksum": base64.StdEncoding.EncodeToString(sum[:])}
	for field, stale := range spellings {
		t.Run(field, func(t *testing.T) {
			t.Parallel()
			j := rig.NewJob(t, rig.Files{"older": "the file", "newer": "the file"})
			j.Source.SetModTime("older", rig.LongAgo)
			j.Source.SetModTime("newer", rig.LongAgo)
			j.Bucket.PutWithMetadata("p/older", "not that", map[string]string{field: stale, "mtime": "1000"})
			j.Bucket.PutWithMetadata("p/newer", "not that", map[string]string{field: stale})
			j.Proxy.On(s3op.HeadObject, s3op.GetObject, s3op.PutObject).Do(rig.RewriteReply(func(r *rig.Reply) {
				r.Header.Set("X-Amz-Server-Side-Encryption", "AES256")
				removeChecksums(r)
			}))

			wantConflict(t, j.WantSync(rig.Counts{OK: 1, Fail: 1}), "newer")
			j.Bucket.WantFiles(rig.Prefix, rig.Files{"older": "the file", "newer": "not that"})
		})
	}
}
