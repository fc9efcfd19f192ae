package prune

import (
	"slices"
	"strings"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// Kind is what a removal takes.
type Kind string

const (
	OldVersion   Kind = "old_version"
	Deleted      Kind = "deleted"
	Excluded     Kind = "excluded"
	DeleteMarker Kind = "delete_marker"
	CatalogPart  Kind = "catalog"
)

// Kinds are in the order in which they are shown.
var Kinds = []Kind{OldVersion, Deleted, Excluded, DeleteMarker, CatalogPart}

// Claim is what one entry of a catalog says of an object.
type Claim struct {
	ETag string
	Size int64
	// VersionID is empty if the job never learned one.
	VersionID string
	// Own is set if the entry's job wrote or adopted the object. A job does not speak for another's.
	Own bool
	// Needed is set if a kept moment has it.
	Needed bool
	// Release is set if the job's latest head lets even a current object go.
	Release *Release
	// Segment is the number of the one that has the entry.
	Segment int
}

// Release says that a path is deleted or excluded, and that the user has asked for such objects to go.
type Release struct {
	Kind Kind
	// AsOf is the time of the head. The catalog knows nothing of a write after it.
	AsOf time.Time
	// Gone is zero for an excluded path that has not left.
	Gone time.Time
}

// Facts are all that is known of one key.
type Facts struct {
	Versions   []entry.ObjectVersion
	Claims     []Claim
	Versioning store.Versioning
}

// Removal is one version that goes.
type Removal struct {
	entry.ObjectVersion
	Kind Kind
	// Release is set for a current object.
	Release *Release
}

// stage orders a key's removals. None begins before those of the earlier stages are done, so no old version becomes current.
type stage int

const (
	oldObjects stage = iota
	oldMarkers
	currentVersion
	stages
)

func (r *Removal) stage() stage {
	switch {
	case r.Current:
		return currentVersion
	case r.DeleteMarker:
		return oldMarkers
	}
	return oldObjects
}

// Decide is the whole rule for which of a key's versions go. It does no I/O, and reads no clock.
func Decide(f *Facts) (removals []Removal) {
	current, isSettled := f.current()
	if !isSettled || !slices.ContainsFunc(f.Claims, func(c Claim) bool { return c.Own }) {
		return nil
	}
	verdicts := f.weigh()
	var markers []Removal
	someStay := false
	for i, v := range f.Versions {
		switch {
		case v.Current:
		case f.mayBecomeAnother(&v):
			someStay = true
		case v.DeleteMarker:
			markers = append(markers, Removal{ObjectVersion: v, Kind: DeleteMarker})
		case verdicts[i].isSpare():
			removals = append(removals, Removal{ObjectVersion: v, Kind: OldVersion})
		default:
			someStay = true
		}
	}
	if someStay {
		return removals
	}
	removals = append(removals, markers...)

	last := f.Versions[current]
	release := verdicts[current].release
	switch {
	case last.DeleteMarker && !f.mayBecomeAnother(&last):
		return append(removals, Removal{ObjectVersion: last, Kind: DeleteMarker})
	case verdicts[current].isSpare() && release != nil && last.Modified.Unix() <= release.AsOf.Unix():
		return append(removals, Removal{ObjectVersion: last, Kind: release.Kind, Release: release})
	}
	return removals
}

// current is unsettled if a write came in the middle of the listing.
func (f *Facts) current() (index int, isSettled bool) {
	isCurrent := func(v entry.ObjectVersion) bool { return v.Current }
	index = slices.IndexFunc(f.Versions, isCurrent)
	return index, index >= 0 && !slices.ContainsFunc(f.Versions[index+1:], isCurrent)
}

// mayBecomeAnother reports whether the job's next write could take the version's ID, and so be removed in its place.
// Some servers keep no versions of a folder's marker.
func (f *Facts) mayBecomeAnother(v *entry.ObjectVersion) bool {
	return v.VersionID == entry.NullVersion && (f.Versioning != store.Versioned || entry.Path(v.Key).IsDir())
}

// verdict is what all the claims together say of one version.
type verdict struct {
	// namedIn are the segments that know it.
	namedIn []int
	needed  bool
	release *Release
}

func (v *verdict) isSpare() bool { return len(v.namedIn) > 0 && !v.needed }

// weigh returns a verdict for each version. In doubt a claim needs a version, and does not name it.
func (f *Facts) weigh() []verdict {
	verdicts := make([]verdict, len(f.Versions))
	index := indexVersions(f)
	for _, claim := range f.Claims {
		if i, found := index.named(&claim); found && claim.Own {
			verdicts[i].namedIn = append(verdicts[i].namedIn, claim.Segment)
			if claim.Release != nil {
				verdicts[i].release = claim.Release
			}
		}
		if claim.Needed {
			for _, i := range index.serving(&claim) {
				verdicts[i].needed = true
			}
		}
	}
	return verdicts
}

// versionIndex holds places in Facts.Versions.
type versionIndex struct {
	versions []entry.ObjectVersion
	byID     map[string]int
	byETag   map[string][]int
	// unclaimed is byETag without the versions whose IDs some claim has.
	unclaimed map[string][]int
}

func indexVersions(f *Facts) *versionIndex {
	index := &versionIndex{versions: f.Versions, byID: map[string]int{}, byETag: map[string][]int{}, unclaimed: map[string][]int{}}
	claimed := map[string]bool{}
	for _, claim := range f.Claims {
		claimed[claim.VersionID] = claim.VersionID != ""
	}
	for i, v := range f.Versions {
		if v.DeleteMarker {
			continue
		}
		etag := strings.ToLower(v.ETag)
		index.byETag[etag] = append(index.byETag[etag], i)
		if !claimed[v.VersionID] {
			index.unclaimed[etag] = append(index.unclaimed[etag], i)
		}
		if v.VersionID != "" {
			index.byID[v.VersionID] = i
		}
	}
	return index
}

// named finds the very version that a claim describes. One without an ID describes only the sole version that it can mean.
func (x *versionIndex) named(claim *Claim) (i int, found bool) {
	i, found = x.byID[claim.VersionID]
	if alike := x.unclaimed[strings.ToLower(claim.ETag)]; claim.VersionID == "" && len(alike) == 1 {
		i, found = alike[0], true
	}
	return i, found && entry.SameETag(x.versions[i].ETag, claim.ETag) && x.versions[i].Size == claim.Size
}

// serving are the versions that a restore may read for a claim: the one with its ID, or else any with its ETag.
func (x *versionIndex) serving(claim *Claim) []int {
	alike := x.byETag[strings.ToLower(claim.ETag)]
	i, found := x.byID[claim.VersionID]
	switch {
	case !found:
		return alike
	case !entry.SameETag(x.versions[i].ETag, claim.ETag):
		return append(slices.Clip(alike), i)
	}
	return []int{i}
}
