package provider

import (
	"maps"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store/s3"
	"sync-agent/test/rig"
	"sync-agent/test/rig/s3server"
)

// Servers treat both unlike other objects when they are asked to copy them.
func TestAnObjectInPartsAndAMarkerAreSetAside(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"parts": "content", "folder/": ""}, "-D", "smallFileThreshold=1B")
	j.Sync().WantExit(0)
	bucket, err := s3.Open(t.Context(), s3.Options{
		Remote: s3.Remote{
			Provider: j.Bucket.Provider(), Endpoint: j.Bucket.Endpoint(), Region: s3server.Region,
			AccessKeyID: s3server.AccessKey, SecretAccessKey: s3server.SecretKey,
		},
		Bucket: j.Bucket.Name,
		Prefix: rig.Prefix,
		Pace:   pace.NewEndpoint(pace.Options{OutageTimeout: rig.Patience}),
	})
	j.Must(err)
	defer bucket.Close()
	for _, key := range []entry.Key{"parts", "folder/"} {
		head, err := bucket.Head(t.Context(), key)
		j.Must(err)
		j.Must(bucket.Move(t.Context(), head, entry.KeptFolder+key))
		kept, err := bucket.Head(t.Context(), entry.KeptFolder+key)
		j.Must(err)
		if !maps.Equal(kept.Meta.User, head.Meta.User) {
			t.Errorf("%s had the metadata %v, and has %v", key, head.Meta.User, kept.Meta.User)
		}
		rig.WantEqual(t, "the number of keys left at "+string(key), len(j.Bucket.Keys(rig.Key(string(key)))), 0)
	}
	rig.WantEqual(t, "the body", j.Bucket.Get(rig.Key(string(entry.KeptFolder)+"parts")), "content")
}
