package s3

import (
	"testing"

	"sync-agent/syncer/store"
)

func TestWhichETagsAreSure(t *testing.T) {
	const (
		whole = "d41d8cd98f00b204e9800998ecf8427e"
		uuid  = "0b1f3c5e7a9c4d2fa1b3c5d7e9f02468"
		parts = whole + "-3"
	)
	own := store.Meta{User: map[string]string{store.MetaUpload: "token"}}
	for name, c := range map[string]struct {
		server software
		etag   string
		meta   store.Meta
		sure   bool
	}{
		"MinIO's MD5":                          {server: minio, etag: whole, sure: true},
		"MinIO's UUID":                         {server: minio, etag: uuid},
		"an encrypted object":                  {server: minio, etag: whole, meta: store.Meta{Storage: store.Storage{Encryption: "AES256"}}},
		"another tool's parts":                 {server: minio, etag: parts},
		"the agent's parts":                    {server: versity, etag: parts, meta: own, sure: true},
		"a file that may be edited on disk":    {server: versity, etag: whole},
		"the agent's parts on an unknown make": {etag: parts, meta: own},
	} {
		b := &Bucket{}
		if c.server != "" {
			b.learned.software.Store(&c.server)
		}
		head := &store.Head{Meta: c.meta}
		head.ETag = c.etag
		if got := b.hasSureETag(head); got != c.sure {
			t.Errorf("%s: %t, want %t", name, got, c.sure)
		}
	}
}
