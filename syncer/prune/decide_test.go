package prune

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

var noon = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

// history takes a key's versions as ID:ETAG, oldest first. One without an ETag is a delete marker.
func history(text string) (versions []entry.ObjectVersion) {
	for word := range strings.FieldsSeq(text) {
		id, etag, _ := strings.Cut(word, ":")
		versions = append(versions, entry.ObjectVersion{Object: entry.Object{Key: "k", VersionID: id, ETag: etag, Modified: noon}, DeleteMarker: etag == ""})
	}
	versions[len(versions)-1].Current = true
	return versions
}

func named(id, etag string) Claim  { return Claim{VersionID: id, ETag: etag, Own: true} }
func needed(id, etag string) Claim { return Claim{VersionID: id, ETag: etag, Own: true, Needed: true} }

func released(id, etag string) Claim {
	return Claim{VersionID: id, ETag: etag, Own: true, Release: &Release{Kind: Deleted, AsOf: noon}}
}

func TestDecide(t *testing.T) {
	t.Parallel()
	writtenSince := released("1", "a")
	writtenSince.Release.AsOf = noon.Add(-time.Second)
	for _, test := range []struct {
		name, versions string
		claims         []Claim
		versioning     store.Versioning
		want           string
	}{
		{"superseded", "1:a 2:b", []Claim{named("1", "a"), needed("2", "b")}, store.Versioned, "1"},
		{"needed", "1:a 2:b", []Claim{needed("1", "a"), needed("2", "b")}, store.Versioned, ""},
		{"unknown", "1:a 2:b 3:c", []Claim{named("2", "b")}, store.Versioned, "2"},
		{"a catalog that is behind", "1:a 2:b 3:c", []Claim{needed("1", "a")}, store.Versioned, ""},
		{"current, though no moment has it", "1:a", []Claim{named("1", "a")}, store.Versioned, ""},
		{"another job's", "1:a 2:b", []Claim{{VersionID: "1", ETag: "a"}, needed("2", "b")}, store.Versioned, ""},
		{"needed by the job that only shares it", "1:a 2:b", []Claim{named("1", "a"), {VersionID: "1", ETag: "a", Needed: true}}, store.Versioned, ""},
		{"other bytes under its ID", "1:x 2:b", []Claim{named("1", "a")}, store.Versioned, ""},
		{"two entries of one version", "1:a 2:b", []Claim{named("1", "a"), needed("1", "a")}, store.Versioned, ""},
		{"the same bytes twice", "1:a 2:a", []Claim{named("1", "a"), needed("2", "a")}, store.Versioned, "1"},
		{"needed by its ETag", "1:A 2:b", []Claim{named("1", "a"), needed("", "a")}, store.Versioned, ""},
		{"needed under an ID that is not here", "1:a 2:b", []Claim{named("1", "a"), needed("9", "a")}, store.Versioned, ""},
		{"named by its ETag", "null:a 2:b", []Claim{named("", "a")}, store.Versioned, "null"},
		{"an ETag that two have", "1:a 2:a 3:b", []Claim{named("", "a")}, store.Versioned, ""},
		{"null, which the next write takes", "null:a 2:b", []Claim{named("", "a")}, store.Suspended, ""},
		{"mirrored deletion", "1:a 2: 3:b 4:", []Claim{named("1", "a"), named("3", "b")}, store.Versioned, "1 3 2 4"},
		{"a marker over a needed version", "1:a 2:", []Claim{needed("1", "a")}, store.Versioned, ""},
		{"a marker over an unknown version", "1:a 2:b 3:", []Claim{named("2", "b")}, store.Versioned, "2"},
		{"a marker of an unknown key", "1:", nil, store.Versioned, ""},
		{"deleted", "1:a 2:b", []Claim{named("1", "a"), released("2", "b")}, store.Versioned, "1 2"},
		{"deleted, with no versions", ":a", []Claim{released("", "a")}, store.Unversioned, "current"},
		{"deleted, over a needed version", "1:a 2:b", []Claim{needed("1", "a"), released("2", "b")}, store.Versioned, ""},
		{"deleted, and live in another job", "1:a", []Claim{released("1", "a"), needed("1", "a")}, store.Versioned, ""},
		{"deleted, and stored again", "1:a 2:a", []Claim{released("1", "a")}, store.Versioned, "1"},
		{"deleted, and stored again in place", "1:a", []Claim{writtenSince}, store.Versioned, ""},
	} {
		var got []string
		for _, r := range Decide(&Facts{Versions: history(test.versions), Claims: test.claims, Versioning: test.versioning}) {
			if r.VersionID == "" {
				r.VersionID = "current"
			}
			got = append(got, r.VersionID)
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: %q go, want %q", test.name, got, test.want)
		}
	}
}

func TestAKeyThatWasWrittenWhileItWasListedIsLeft(t *testing.T) {
	t.Parallel()
	for _, current := range []bool{false, true} {
		f := Facts{Versions: history("1:a 2:b 3:c"), Claims: []Claim{named("1", "a")}, Versioning: store.Versioned}
		f.Versions[1].Current, f.Versions[2].Current = current, current
		if removals := Decide(&f); len(removals) > 0 {
			t.Errorf("%v go", removals)
		}
	}
}

func randomFacts(random *rand.Rand) *Facts {
	f := &Facts{Versioning: store.Versioned}
	var words []string
	for id := range 1 + random.IntN(6) {
		etag := []string{"", "a", "b", "c"}[random.IntN(4)]
		words = append(words, fmt.Sprint(id, ":", etag))
		for n := random.IntN(3); n > 0 && etag != ""; n-- {
			claim := []func(id, etag string) Claim{named, named, needed, released}[random.IntN(4)](fmt.Sprint(id), etag)
			claim.Own = random.IntN(8) > 0
			if random.IntN(4) == 0 {
				claim.VersionID = ""
			}
			f.Claims = append(f.Claims, claim)
		}
	}
	f.Versions = history(strings.Join(words, " "))
	return f
}

// TestNoOrderOfRemovalsAndRefusalsHarms plays each plan on a model of a key, whose newest version is its current one.
func TestNoOrderOfRemovalsAndRefusalsHarms(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 0))
	removed := map[Kind]int{}
	for range 20_000 {
		f := randomFacts(random)
		left := slices.Clone(f.Versions)
		current := left[len(left)-1]
		random.Shuffle(len(f.Versions), func(a, b int) { f.Versions[a], f.Versions[b] = f.Versions[b], f.Versions[a] })
		k := &keyPlan{facts: *f, removals: Decide(f), gone: map[string]bool{}}
		for s := range stages {
			for _, r := range k.removals {
				if isRefused := random.IntN(5) == 0; r.stage() != s || !k.isReadyFor(s) || isRefused {
					continue
				}
				k.gone[r.VersionID] = true
				removed[r.Kind]++
				left = slices.DeleteFunc(left, func(v entry.ObjectVersion) bool { return v.VersionID == r.VersionID })
				if harm := harmOf(&r, f.Claims); harm != "" {
					t.Fatalf("%s goes, though %s: %+v", r.VersionID, harm, f)
				}
				if len(left) > 0 && left[len(left)-1] != current {
					t.Fatalf("an older version has become current: %+v", f)
				}
			}
		}
	}
	if removed[OldVersion] == 0 || removed[Deleted] == 0 || removed[DeleteMarker] == 0 {
		t.Fatalf("only %v were removed", removed)
	}
}

func harmOf(r *Removal, claims []Claim) string {
	isClaimed := func(holds func(Claim) bool) bool {
		return slices.ContainsFunc(claims, func(c Claim) bool {
			return c.ETag == r.ETag && (c.VersionID == "" || c.VersionID == r.VersionID) && holds(c)
		})
	}
	switch {
	case r.DeleteMarker:
		return ""
	case isClaimed(func(c Claim) bool { return c.Needed }):
		return "it is needed"
	case !isClaimed(func(c Claim) bool { return c.Own }):
		return "it is unknown"
	case r.Current && !isClaimed(func(c Claim) bool { return c.Own && c.Release != nil }):
		return "it is current"
	}
	return ""
}
