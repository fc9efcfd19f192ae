package identity

import (
	"crypto/md5"
	"encoding/hex"
	"strings"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/memory"
)

func md5Of(body string) []byte {
	sum := md5.Sum([]byte(body))
	return sum[:]
}

func etagOf(body string) string { return hex.EncodeToString(md5Of(body)) }

// signed is an object with these bytes, under the metadata that a job wrote for those.
func signed(writer entry.JobID, body, signedBody string) *store.Head {
	head := &store.Head{
		Object: entry.Object{Key: "f", Size: int64(len(body)), ETag: etagOf(body)},
		Meta:   store.Meta{User: map[string]string{store.MetaWriter: string(writer)}},
	}
	head.Meta.SetMD5(md5Of(signedBody))
	return head
}

func TestWhoseAnObjectIs(t *testing.T) {
	job := Job{ID: "configured", FirstID: "first", Sibling: "fleet"}
	record := &entry.Record{Entry: entry.Entry{Path: "f", Size: 3}, Key: "f", DestETag: etagOf("one")}
	encrypted := signed("first", "two", "two")
	encrypted.OpaqueETag = true
	for name, test := range map[string]struct {
		head     *store.Head
		evidence Evidence
		want     Ownership
	}{
		"recorded, from a tool":              {signed("", "one", "one"), Evidence{Record: record}, Ours},
		"recorded, from another job":         {signed("other", "one", "one"), Evidence{Record: record}, OtherJob},
		"not the recorded one, from a tool":  {signed("", "two", "two"), Evidence{Record: record}, Foreign},
		"from before jobId was set":          {signed("first", "two", "two"), Evidence{}, Ours},
		"from the same job's fleet":          {signed("fleet", "two", "two"), Evidence{}, Foreign},
		"other bytes under the metadata":     {signed("configured", "two", "one"), Evidence{Record: record}, Altered},
		"the same, with no record":           {signed("configured", "two", "one"), Evidence{}, Altered},
		"the same, during an intended write": {signed("configured", "two", "one"), Evidence{Record: record, Intent: &entry.Intent{}}, Altered},
		"only an ID against a record":        {encrypted, Evidence{Record: record}, Altered},
		"an ID and an intent":                {encrypted, Evidence{Record: record, Intent: &entry.Intent{}}, Ours},
	} {
		if got := job.Whose(test.head, test.evidence); got != test.want {
			t.Errorf("%s: the ownership is %d, want %d", name, got, test.want)
		}
	}
}

func TestWhatProvesTwoSidesTheSame(t *testing.T) {
	small := "small"
	large := strings.Repeat("x", smallObject+1)
	other := func(body string) string { return "y" + body[1:] }
	staleMD5 := func(head *store.Head) { head.Checksums = nil }
	encrypted := func(head *store.Head) {
		head.Checksums = nil
		head.OpaqueETag = true
	}
	archived := func(head *store.Head) {
		encrypted(head)
		head.ETag = "opaque"
		head.Archived = true
	}
	for name, test := range map[string]struct {
		source, stored string
		edit           func(*store.Head)
		weakest        Proof
		want           Match
	}{
		"another size":                      {small, large, nil, BySize, Match{Likeness: Different}},
		"the size alone, if asked for":      {small, other(small), nil, BySize, identical(BySize)},
		"the server's CRC":                  {large, large, nil, ByMetadata, identical(ByChecksum)},
		"the ETag":                          {large, large, staleMD5, ByMetadata, identical(ByETag)},
		"every byte":                        {large, large, nil, ByBytes, identical(ByBytes)},
		"every byte, and one differs":       {large, other(large), nil, ByBytes, Match{Likeness: Different}},
		"a stale MD5 beside a plain ETag":   {large, other(large), staleMD5, ByMetadata, Match{Likeness: Different}},
		"a stale MD5 on a small object":     {small, other(small), encrypted, ByMetadata, Match{Likeness: Different}},
		"a stale MD5 on a large object":     {large, other(large), encrypted, ByMetadata, Match{Likeness: Different}},
		"a declared MD5, when archived":     {large, large, archived, ByMetadata, identical(ByMetadata)},
		"a declared MD5, in a verification": {large, other(large), encrypted, ByChecksum, unproven},
	} {
		source := memory.New(memory.Directory())
		source.Set("f", test.source)
		content, err := source.Open(t.Context(), "f", entry.UnknownSize)
		if err != nil {
			t.Fatal(err)
		}
		content.Checksums = nil

		// Each object declares the source's MD5, whatever its bytes.
		meta := store.Meta{User: map[string]string{}}
		meta.SetMD5(md5Of(test.source))
		bucket := memory.New(memory.Bucket())
		bucket.SetWithMeta("f", test.stored, meta)
		head := bucket.Stat("f")
		if test.edit != nil {
			test.edit(head)
		}

		comparer := &Comparer{Destination: bucket, Traits: bucket.Traits(), Budget: pace.NewBudget(1 << 26)}
		got, err := comparer.Compare(t.Context(), Pair{Content: content, Object: head.Object, Head: head}, test.weakest)
		if err != nil || got.Likeness != test.want.Likeness || got.Proof != test.want.Proof {
			t.Errorf("%s: the match is %d by %q (%v), want %d by %q", name, got.Likeness, got.Proof, err, test.want.Likeness, test.want.Proof)
		}
	}
}

func TestEqualETagsProveOnlyWhereTheyCanStandForBytes(t *testing.T) {
	bucket := memory.Bucket().Traits
	for name, test := range map[string]struct {
		etag        string
		sourceLater bool
		want        Likeness
	}{
		"an MD5":                          {etagOf("f"), false, Identical},
		"parts":                           {etagOf("f") + "-3", false, Identical},
		"none":                            {"", false, Unproven},
		"zeros":                           {strings.Repeat("0", 32) + "-1", false, Unproven},
		"any text":                        {"etag", false, Unproven},
		"a source written after its copy": {etagOf("f"), true, Unproven},
	} {
		version := &entry.Entry{Path: "f", Size: 1, ETag: test.etag, ChangeTime: entry.Time{Sec: 100}}
		if test.sourceLater {
			version.ChangeTime.Sec = 300
		}
		object := &entry.Object{Key: "f", Size: 1, ETag: test.etag, Modified: entry.Time{Sec: 200}.Std()}
		got, err := (&Comparer{Traits: bucket}).CompareListed(version, bucket, object)
		if err != nil || got.Likeness != test.want {
			t.Errorf("%s: the likeness is %d (%v), want %d", name, got.Likeness, err, test.want)
		}
	}
}
