package catalog

import (
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// newJobToCopy has a live and a deleted file that were uploaded in parts, and every kind of path.
func newJobToCopy(t *testing.T) *rig.Job {
	t.Helper()
	files := rig.Files{"large": rig.Random(1, 8*rig.KiB), "large.deleted": rig.Random(2, 8*rig.KiB), "removed/small": "1"}
	j := rig.NewJob(t, files, "--set=smallFileThreshold=4KiB")
	addEveryKind(t, j.Source)
	store(j)
	j.WantRequests(2, s3op.CompleteMultipartUpload)
	j.Source.Remove("large.deleted")
	j.Source.Remove("removed")
	store(j)
	return j
}

func TestACopyBetweenBucketsCarriesTheCatalogLast(t *testing.T) {
	t.Parallel()
	j := newJobToCopy(t)
	destination := rig.NewSecondBucket(t)
	proxy := rig.NewProxy(t, destination)
	copier := rig.NewAgent(t, nil)
	args := rig.CopyArgs(j.Bucket, j.Bucket, proxy, destination)
	copier.Sync(args...).WantExit(0).WantCounts(rig.Counts{OK: len(j.Bucket.Files(rig.Prefix))})

	var written []string
	for _, request := range proxy.Requests(allWrites...) {
		written = append(written, request.Key)
	}
	first := slices.IndexFunc(written, rig.IsReserved)
	if len(written)-first != len(catalogKeys(j)) {
		t.Fatalf("the order of the writes is %q, want the catalog's last", written)
	}
	wantLeftOut(rig.Restore(t, destination, destination.URL("q")).WantExact(j.Source.Root), 2)

	j.Source.Rename("large", "renamed")
	store(j)
	copier.Sync(args...).WantExit(0)
	wantLeftOut(rig.Restore(t, destination, destination.URL("q")).WantExact(j.Source.Root), 3)
}

func TestTheCatalogSurvivesACopyByAnotherTool(t *testing.T) {
	t.Parallel()
	for name, keepsMetadata := range map[string]bool{"with metadata": true, "without metadata": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newJobToCopy(t)
			destination := rig.NewBucket(t)
			// Each object goes in one request, which changes the ETags of those in parts. Markers are not copied.
			for _, key := range j.Bucket.Keys(rig.Prefix) {
				if strings.HasSuffix(key, "/") {
					continue
				}
				var metadata map[string]string
				if keepsMetadata {
					metadata = j.Bucket.Head(key).Metadata
				}
				destination.PutWithMetadata("moved/here/"+strings.TrimPrefix(key, rig.Prefix), j.Bucket.Get(key), metadata)
			}
			wantLeftOut(rig.Restore(t, destination, destination.URL("moved/here")).WantExact(j.Source.Root), 2)
		})
	}
}
