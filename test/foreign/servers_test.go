//go:build foreign

package foreign

import (
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3server"
)

func TestRealCephGivesBackKeysThatFormNoTree(t *testing.T) {
	t.Parallel()
	wantOddKeysBack(t, rig.NewBucketOn(t, s3server.Ceph))
}

func TestRealMinIOHidesNoCopiedFolderBehindAProxy(t *testing.T) {
	t.Parallel()
	destination := rig.NewBucketOn(t, s3server.MinIO)
	wantNothingHidden(t, destination, rig.BehindNginx(t, destination))
}

func TestRealMinIOIsSentNothingThatItWouldHide(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucketOn(t, s3server.MinIO)
	putOldS3fsFolder(t, bucket, "tree/docs")
	source := rig.NewTree(t, rig.Files{"docs/a": "1", "file": "2"})
	agent := rig.NewAgent(t, bucket)
	agent.Sync(source.Root, bucket.URL("tree")).WantExit(3).WantFailure("docs/a", "the object docs is in the way")

	other := rig.NewFakeBucket(t)
	other.Put("p/out", "copied first")
	job := rig.CopyArgs(other, other, bucket, bucket)
	copier := rig.NewAgent(t, nil)
	copier.Sync(job...).WantExit(0)
	other.Put("p/out/f", "came later")
	copier.Sync(job...).WantExit(3).WantFailure("out/f", "the source also has out")

	list := agent.WriteList(source.Path("file")+"\tout", source.Path("docs/a")+"\tout/f")
	agent.Sync(list, bucket.URL("list")).WantExit(3).WantCounts(rig.Counts{OK: 1, Fail: 1}).WantFailure("out", "the source also has out/")
}
