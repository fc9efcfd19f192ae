package reconcile

import (
	"testing"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/store"
)

func TestNamesOfOneFile(t *testing.T) {
	sibling := &Sibling{Record: entry.Record{DestETag: "etag"}, Inode: 7}
	searched := func(sibling *Sibling) func(*Facts) {
		return func(f *Facts) { f.Links = LinkFacts{Search: Searched, Sibling: sibling} }
	}
	// inPlace gives the path a recorded file in a directory, which was one of inode 1's names in the source.
	inPlace := func(links LinkFacts, inode uint64) func(*Facts) {
		return func(f *Facts) {
			f.Links = links
			f.Links.Search = Searched
			f.Evidence.Record = &entry.Record{Entry: entry.Entry{Path: "f", Size: 1, Inode: 1, Links: 2}, DestETag: "etag"}
			head := &store.Head{Object: entry.Object{Size: 1, ETag: "etag"}, Inode: inode, Links: 2}
			f.Object = ObjectFacts{Look: Found, Head: head}
			f.Bytes.SourceAndRecord = identity.Identical
		}
	}
	reversal := Policy{Overwrite: Safe, Reversals: []Reversal{{Dir: entry.Root}}}
	for name, test := range map[string]struct {
		directory bool
		policy    Policy
		given     func(*Facts)
		want      Action
	}{
		"an ordinary file":     {false, safe, func(f *Facts) { f.Source.Entry.Links = 0 }, NeedOriginal},
		"an empty object":      {false, safe, func(f *Facts) { f.Source.Entry.Size = 0 }, Upload},
		"a name":               {false, safe, func(*Facts) {}, NeedSibling},
		"another is under way": {false, safe, func(f *Facts) { f.Links.Search = SiblingBusy }, Wait},
		"the first name":       {true, safe, searched(nil), NeedOriginal},
		"a later name":         {true, safe, searched(sibling), NeedHead},
		"linked already":       {true, safe, inPlace(LinkFacts{Sibling: sibling}, 7), Skip},
		"a separate copy":      {true, safe, inPlace(LinkFacts{Sibling: sibling}, 8), HardLink},
		"a copy that is kept":  {true, Policy{Overwrite: Never}, inPlace(LinkFacts{Sibling: sibling}, 8), Skip},
		"a copy in a reversal": {true, reversal, inPlace(LinkFacts{Sibling: sibling}, 8), Skip},
		"another inode":        {true, safe, inPlace(LinkFacts{}, 7), NeedFormerNames},
		"with the same names":  {true, safe, inPlace(LinkFacts{HasSplit: entry.No}, 7), Skip},
		"with other names":     {true, safe, inPlace(LinkFacts{HasSplit: entry.Yes}, 7), NeedOriginal},
	} {
		facts := Facts{
			Destination: store.Traits{Hierarchical: test.directory, Conditional: true},
			Source:      SourceFacts{Entry: entry.Entry{Path: "f", Size: 1, Inode: 2, Links: 2}},
			Key:         KeyFacts{Use: KeyClaimed, Name: "f"},
		}
		test.given(&facts)
		if got := Decide(&facts, &test.policy, time.Unix(0, 0)).Action; got != test.want {
			t.Errorf("%s: the step is %s, want %s", name, got, test.want)
		}
	}
}
