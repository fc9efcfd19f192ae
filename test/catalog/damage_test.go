package catalog

import (
	"encoding/binary"
	"fmt"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func flipped(body string, at int) string {
	damaged := []byte(body)
	damaged[at] ^= 1
	return string(damaged)
}

// inNewerFormat raises the number that stands before the eight bytes which end a segment.
func inNewerFormat(body string) string {
	newer := []byte(body)
	binary.BigEndian.PutUint32(newer[len(newer)-12:], 2)
	return string(newer)
}

// damage spoils one object, as it is read through the job's proxy.
type damage struct {
	apply       func(j *rig.Job, key string)
	cause, cure string
}

func rewriting(edit func(body string) string) func(*rig.Job, string) {
	return func(j *rig.Job, key string) {
		j.Bucket.PutWithMetadata(key, edit(j.Bucket.Get(key)), j.Bucket.Head(key).Metadata)
	}
}

func archive(j *rig.Job, key string) *rig.Rule {
	return j.Proxy.On(s3op.ReadCatalog).Key(key).Do(rig.RewriteReply(func(reply *rig.Reply) {
		reply.Header.Set("X-Amz-Storage-Class", "DEEP_ARCHIVE")
	}))
}

var damages = map[string]damage{
	"a byte of the entries": {rewriting(func(body string) string { return flipped(body, 10) }), "damaged", "audit"},
	"a byte of the index":   {rewriting(func(body string) string { return flipped(body, len(body)-40) }), "damaged", "audit"},
	"cut short":             {rewriting(func(body string) string { return body[:len(body)/2] }), "damaged", "audit"},
	"emptied":               {rewriting(func(string) string { return "" }), "damaged", "audit"},
	"a newer format":        {rewriting(inNewerFormat), "newer format", "upgrade"},
	"archived":              {func(j *rig.Job, key string) { archive(j, key) }, "archived", "thaw"},
	"deleted":               {func(j *rig.Job, key string) { j.Bucket.Delete(key) }, "missing", "audit"},
}

// newJobWithThreeSegments returns every file that has been stored, too.
func newJobWithThreeSegments(t *testing.T) (j *rig.Job, stored rig.Files) {
	t.Helper()
	j = newJobWithADeletion(t)
	j.Source.Write(rig.Files{"docs/new": "4"})
	store(j)
	rig.WantEqual(t, "the number of segments", len(catalogKeys(j)), 3)
	return j, j.Bucket.Files(rig.Prefix)
}

func TestDamageHidesNoFileAndAnAuditMendsIt(t *testing.T) {
	t.Parallel()
	for name, damage := range damages {
		for age := range 3 {
			t.Run(fmt.Sprint(name, " in segment ", age), func(t *testing.T) {
				t.Parallel()
				j, stored := newJobWithThreeSegments(t)
				damage.apply(j, catalogKeys(j)[age])

				back := rig.Restore(t, j.Proxy, j.Ends[1])
				if name == "deleted" && age == 0 {
					back.WantFiles(0, j.Source.Files()) // nothing shows that the segment before it is not the newest
				} else {
					back.WantFiles(3, stored).Run.WantStdout("cannot be read", damage.cause, damage.cure)
				}

				wantSaid(t, j.WantSync(rig.Counts{Skip: 3}, audit), "written anew")
				rig.Restore(t, j.Proxy, j.Ends[1]).WantExact(j.Source.Root)
			})
		}
	}
}

func TestAnAuditWritesACatalogThatIsGoneAnew(t *testing.T) {
	t.Parallel()
	j, stored := newJobWithThreeSegments(t)
	for _, key := range catalogKeys(j) {
		j.Bucket.Delete(key)
	}
	j.Restore("").WantFiles(0, stored)
	wantSaid(t, j.WantSync(rig.Counts{Skip: 3}, audit), "the catalog is missing")
	j.WantRestorable()
}

func TestANewStateTakesAnArchivedCatalogUpOnceItIsThawed(t *testing.T) {
	t.Parallel()
	j, stored := newJobWithThreeSegments(t)
	archived := archive(j, catalogKeys(j)[0])
	j.LoseState()
	wantSaid(t, store(j), "it is archived")
	rig.Restore(t, j.Proxy, j.Ends[1]).WantFiles(3, stored)

	archived.Remove()
	store(j, audit)
	wantLeftOut(j.WantRestorable(), 1)
}

func TestANewStateSaysWhatIsLostWithADamagedCatalog(t *testing.T) {
	t.Parallel()
	j, stored := newJobWithThreeSegments(t)
	damages["cut short"].apply(j, catalogKeys(j)[0])
	j.LoseState()
	wantSaid(t, store(j), "deleted before now will come back")
	j.Restore("").WantFiles(0, stored)
}

func TestAFileThatOnlyADamagedCatalogCallsLiveIsNotHidden(t *testing.T) {
	t.Parallel()
	j := newJobWithADeletion(t)
	other := onAnotherServer(j, rig.NewTree(t, rig.Files{"docs/deleted": "3"}), namedJob)
	store(other)
	damages["cut short"].apply(j, j.Bucket.Keys(rig.Key(catalogFolder + "job-files/"))[0])
	j.Restore("").WantFiles(3, j.Bucket.Files(rig.Prefix))
}

func TestDamageToOneFoldersCatalogLeavesTheOthersInForce(t *testing.T) {
	t.Parallel()
	j := newJobWithADeletion(t)
	inner := onAnotherServer(j, rig.NewTree(t, rig.Files{"file": "4"}))
	inner.Ends[1] = j.Bucket.URL(rig.Key("inner"))
	store(inner)
	damages["cut short"].apply(j, j.Bucket.Keys(rig.Key("inner/" + catalogFolder))[0])
	j.Restore("").WantFiles(3, rig.Files{"top": "1", "docs/stays": "2", "inner/file": "4"})
}

func TestOtherObjectsInTheCatalogsFolderDoNoHarm(t *testing.T) {
	t.Parallel()
	j := newJobWithADeletion(t, namedJob)
	j.Bucket.PutFiles(rig.Key(catalogFolder), rig.Files{"README": "1", "job-files/0": "2", "job-other/notes": "3"})
	j.WantRestorable()
	wantNotSaid(t, store(j, audit), "anew")
}
