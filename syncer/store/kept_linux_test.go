package store

import (
	"testing"
	"time"

	"sync-agent/state/entry"
)

func TestMetadataIsPutInTheDestinationsTerms(t *testing.T) {
	const file, unknown = entry.ModeFile, UnknownID
	bucket := Traits{KeepsMetadata: true}
	disk := Traits{Hierarchical: true}
	hdfs := Traits{Hierarchical: true, OwnersByName: true, TimeGrain: time.Millisecond}
	named := func(owners entry.Owners) entry.Attrs {
		return entry.Attrs{Mode: file | 0o750, UID: unknown, GID: unknown, Owners: owners}
	}
	for name, c := range map[string]struct {
		by         Traits
		from, want entry.Attrs
		nsec       int32
	}{
		"names in a bucket":    {bucket, named("a+b:c%3Ad"), named("a+b:c%3Ad"), 123_456_789},
		"names in HDFS":        {hdfs, named("alice:staff"), named("alice:staff"), 123_000_000},
		"numbers in HDFS":      {hdfs, entry.Attrs{Mode: file | 0o6750, GID: 54321}, named("root:54321"), 123_000_000},
		"names on a disk":      {disk, named("root:54321"), entry.Attrs{Mode: file | 0o750, GID: 54321}, 123_456_789},
		"no account on a disk": {disk, named("no-such-user:root"), entry.Attrs{Mode: file | 0o750, UID: unknown}, 123_456_789},
	} {
		source := MetaOf(&Content{Entry: entry.Entry{Path: "f", ModTime: entry.Time{Sec: 1, Nsec: 123_456_789}, Attrs: c.from}}, 0)
		kept := source.KeptBy(c.by)
		modTime, _ := kept.ModTime()
		if kept.Attrs() != c.want || modTime.Nsec != c.nsec {
			t.Errorf("%s: got %+v at %v", name, kept.Attrs(), modTime)
		}
		if source.Attrs() != c.from {
			t.Errorf("%s: the source's metadata has become %v", name, source)
		}
	}
}
