package rig

import (
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// KeepVersions turns the bucket's versioning on.
func (b *Bucket) KeepVersions() {
	b.t.Helper()
	_, err := b.Client.PutBucketVersioning(b.t.Context(), &s3.PutBucketVersioningInput{
		Bucket: &b.Name, VersioningConfiguration: &types.VersioningConfiguration{Status: types.BucketVersioningStatusEnabled},
	})
	Must(b.t, err)
}

// Versions are the IDs of a key's objects, newest first.
func (b *Bucket) Versions(key string) (ids []string) {
	b.t.Helper()
	input := &s3.ListObjectVersionsInput{Bucket: &b.Name, Prefix: &key}
	for pages := s3.NewListObjectVersionsPaginator(b.Client, input); pages.HasMorePages(); {
		page, err := pages.NextPage(b.t.Context())
		Must(b.t, err)
		for _, version := range page.Versions {
			if *version.Key == key {
				ids = append(ids, *version.VersionId)
			}
		}
	}
	return ids
}

// Expire removes one version, as a lifecycle rule would.
func (b *Bucket) Expire(key, version string) {
	b.t.Helper()
	_, err := b.Client.DeleteObject(b.t.Context(), &s3.DeleteObjectInput{Bucket: &b.Name, Key: &key, VersionId: &version})
	Must(b.t, err)
}
