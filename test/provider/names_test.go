package provider

import (
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3server"
)

// unlistable has the names that each real server stores under another name, or where no listing shows them.
var unlistable = map[s3server.Kind][]string{
	s3server.MinIO:     {"a__XLDIR__", "b__XLDIR__/f"},
	s3server.SeaweedFS: {"d/.uploads/f", "a.versions/f"},
	s3server.Versity:   {"d/.sgwtmp/f", "control\x03"},
}

func TestAFileThatCouldNotBeRestoredFailsByName(t *testing.T) {
	t.Parallel()
	names := unlistable[s3server.ChosenKind()]
	for _, provider := range []string{s3server.ChosenKind().Provider(), "generic"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			j := rig.NewJob(t, rig.Files{"plain": "1", names[0]: "2", names[1]: "3"}, "--provider", provider)
			j.Sync().WantExit(3).WantStdout("rename or exclude it")
			for _, name := range names {
				j.Sync().WantExit(3).WantFailure(name, "key")
				rig.WantEqual(t, "the number of writes of "+name, len(j.Puts(name).Requests()), 0)
			}
			j.Bucket.WantFiles(rig.Prefix, rig.Files{"plain": "1"})
		})
	}
}

func TestARestoreNamesTheObjectsThatAreListedUnderAnotherName(t *testing.T) {
	t.Parallel()
	bucket := rig.NewFakeBucket(t) // which, like Versity Gateway, does not encode its listings
	bucket.PutFiles("p", rig.Files{"control\x03": "1", "real\uFFFD": "2"})
	restored := rig.NewTree(t, nil)
	rig.NewAgent(t, bucket).Sync(bucket.URL("p"), restored.Root).WantExit(3).
		WantCounts(rig.Counts{OK: 1, Fail: 1}).WantFailure("control\uFFFD", "U+FFFD")
	rig.WantEqual(t, "the difference", rig.Files{"real\uFFFD": "2"}.Diff(restored.Files()), "")
}
