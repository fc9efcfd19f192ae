package prune

import (
	"context"
	"maps"
	"slices"

	"sync-agent/state/entry"
)

// keyPlan is one key's part of a plan.
type keyPlan struct {
	facts    Facts
	removals []Removal
	// gone has the IDs of the versions that have been removed.
	gone map[string]bool
}

func (p *Plan) planKey(key entry.Key) (*keyPlan, error) {
	versions, err := p.tables.Versions(key)
	if err != nil {
		return nil, err
	}
	mentions, err := p.tables.Mentions(key)
	if err != nil {
		return nil, err
	}
	k := &keyPlan{facts: Facts{Versions: versions, Claims: p.witnesses.claimsOf(mentions), Versioning: p.versioning}, gone: map[string]bool{}}
	k.removals = Decide(&k.facts)
	if p.shown == nil || len(k.removals) == 0 {
		return k, nil
	}
	shown, err := p.shown.planKey(key)
	if err != nil {
		return nil, err
	}
	k.narrowTo(shown.removals)
	return k, nil
}

func (k *keyPlan) narrowTo(shown []Removal) {
	etags := map[string]string{}
	for _, r := range shown {
		etags[r.VersionID] = r.ETag
	}
	k.removals = slices.DeleteFunc(k.removals, func(r Removal) bool {
		etag, wasShown := etags[r.VersionID]
		return !wasShown || etag != r.ETag
	})
}

// isReadyFor reports whether all the versions of the earlier stages are gone.
func (k *keyPlan) isReadyFor(s stage) bool {
	return !slices.ContainsFunc(k.facts.Versions, func(v entry.ObjectVersion) bool {
		return (&Removal{ObjectVersion: v}).stage() < s && !k.gone[v.VersionID]
	})
}

// walk gives remove each page of keys, and then the catalogs' own objects that have become spare by what it has marked as gone.
// It returns the number of old versions that no catalog knows.
func (p *Plan) walk(ctx context.Context, remove func([]*keyPlan) error) (unknown int64, err error) {
	err = p.tables.EachKey(func(keys []entry.Key) error {
		var page []*keyPlan
		for _, key := range keys {
			if key.InCatalog() {
				continue
			}
			k, err := p.planKey(key)
			if err != nil {
				return err
			}
			page = append(page, k)
		}
		if err := remove(page); err != nil {
			return err
		}
		for _, k := range page {
			unknown += p.remember(k)
		}
		return context.Cause(ctx)
	})
	if err != nil {
		return unknown, err
	}
	return unknown, p.walkCatalogs(remove)
}

// remember keeps a segment for each version that is left, so that a later prune knows it. It counts the old ones that none knows.
func (p *Plan) remember(k *keyPlan) (unknown int64) {
	var knowKey []int
	for _, claim := range k.facts.Claims {
		if claim.Own {
			knowKey = append(knowKey, claim.Segment)
		}
	}
	for i, verdict := range k.facts.weigh() {
		switch v := &k.facts.Versions[i]; {
		case k.gone[v.VersionID]:
		case v.DeleteMarker:
			p.keepOneOf(knowKey)
		case len(verdict.namedIn) > 0:
			p.keepOneOf(verdict.namedIn)
		case !v.Current:
			unknown++
		}
	}
	return unknown
}

func (p *Plan) keepOneOf(segments []int) {
	stays := func(number int) bool { return p.spareSegments[number] == "" }
	if len(segments) > 0 && !slices.ContainsFunc(segments, stays) {
		delete(p.spareSegments, segments[0])
	}
}

func (p *Plan) spareKeys() []entry.Key {
	return slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(p.spareRecords), maps.Values(p.spareSegments))))
}

func (p *Plan) walkCatalogs(remove func([]*keyPlan) error) error {
	spare := p.spareKeys()
	if p.shown != nil {
		shown := p.shown.spareKeys()
		spare = slices.DeleteFunc(spare, func(key entry.Key) bool {
			_, wasShown := slices.BinarySearch(shown, key)
			return !wasShown
		})
	}
	const pageKeys = 1000
	for keys := range slices.Chunk(spare, pageKeys) {
		page := make([]*keyPlan, len(keys))
		for i, key := range keys {
			versions, err := p.tables.Versions(key)
			if err != nil {
				return err
			}
			page[i] = &keyPlan{facts: Facts{Versions: versions}, gone: map[string]bool{}}
			for _, v := range versions {
				page[i].removals = append(page[i].removals, Removal{ObjectVersion: v, Kind: CatalogPart})
			}
		}
		if err := remove(page); err != nil {
			return err
		}
	}
	return nil
}

// Show visits all that would be removed. It returns the number of old versions that stay because no catalog knows them.
func (p *Plan) Show(ctx context.Context, visit func(*Removal)) (unknown int64, err error) {
	return p.walk(ctx, func(page []*keyPlan) error {
		for _, k := range page {
			for i := range k.removals {
				visit(&k.removals[i])
				k.gone[k.removals[i].VersionID] = true
			}
		}
		return nil
	})
}
