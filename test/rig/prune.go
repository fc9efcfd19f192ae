package rig

import (
	"fmt"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// Prune runs on a new machine, with --json and without being asked.
func Prune(t testing.TB, target Target, location, keep string, flags ...string) Result {
	t.Helper()
	return NewAgent(t, target).Run(append([]string{"prune", "--json", "--yes", "--keep", keep, location}, flags...)...)
}

// Prune thins the job's prefix, past the proxy and its faults. With "last=N", its last N heads stay.
// A one-off run writes one head if anything has changed, and a mirror's writes a second for its deletions.
func (j *Job) Prune(keep string, flags ...string) Result {
	j.T.Helper()
	return Prune(j.T, j.Bucket, j.Bucket.URL(Prefix), keep, flags...)
}

// KeptMoments are those that a prune has printed, oldest first, as --at takes them.
func (r Result) KeptMoments() (moments []string) {
	r.t.Helper()
	for _, line := range Lines[struct{ Moment string }](r, "kept_moment") {
		moments = append(moments, line.Moment)
	}
	return moments
}

// AllVersions has a line for each version and delete marker whose key begins with prefix, in order.
func (b *Bucket) AllVersions(prefix string) (lines []string) {
	b.t.Helper()
	input := &s3.ListObjectVersionsInput{Bucket: &b.Name, Prefix: &prefix}
	for pages := s3.NewListObjectVersionsPaginator(b.Client, input); pages.HasMorePages(); {
		page, err := pages.NextPage(b.t.Context())
		Must(b.t, err)
		for _, version := range page.Versions {
			lines = append(lines, fmt.Sprint(*version.Key, " ", *version.VersionId))
		}
		for _, marker := range page.DeleteMarkers {
			lines = append(lines, fmt.Sprint(*marker.Key, " ", *marker.VersionId, " marker"))
		}
	}
	slices.Sort(lines)
	return lines
}

// SetLegalHold locks a version in a bucket of NewLockableBucket, or frees it.
func (b *Bucket) SetLegalHold(key, version string, status types.ObjectLockLegalHoldStatus) {
	b.t.Helper()
	_, err := b.Client.PutObjectLegalHold(b.t.Context(), &s3.PutObjectLegalHoldInput{
		Bucket: &b.Name, Key: &key, VersionId: &version, LegalHold: &types.ObjectLockLegalHold{Status: status},
	})
	Must(b.t, err)
}
