package s3

import (
	"context"
	"slices"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

const (
	matchProviderCure = "set provider to the service's own profile (for pages that repeat, obs or ceph)"
	// controlKey has a character that XML cannot hold.
	controlKey = "names/a\x03b"
)

// listed gives the keys under a prefix, fetched two at a time.
func (e *examination) listed(ctx context.Context, prefix entry.Key, byDirectory bool) (keys []entry.Key, err error) {
	l := listing{prefix: e.bucket.fullKey(prefix), byDirectory: byDirectory, pageSize: 2}
	err = e.bucket.walk(ctx, l, func(page Page, _ bool) error {
		for _, object := range page.Objects {
			keys = append(keys, object.Key)
		}
		keys = append(keys, page.Folders...)
		return nil
	})
	if err != nil && !answered(err) && entry.ClassOf(err) == entry.ThisFile {
		return nil, entry.WithCure(err, matchProviderCure)
	}
	slices.Sort(keys)
	return keys, err
}

func (e *examination) listing(ctx context.Context) (store.Finding, error) {
	written := []entry.Key{"list/a b", "list/a%20c", "list/a+d", "list/e.f", "list/e/g", "list/é"}
	for _, key := range written {
		if _, err := e.putSample(ctx, key); err != nil {
			return store.Finding{}, err
		}
	}
	for _, byDirectory := range []bool{false, true} {
		want := slices.Clone(written)
		if byDirectory {
			want[slices.Index(want, "list/e/g")] = "list/e/"
		}
		got, err := e.listed(ctx, "list/", byDirectory)
		if err != nil {
			return store.Finding{}, err
		}
		if !slices.Equal(got, want) {
			return broken(matchProviderCure, "%q were written, but %q are listed", want, got), nil
		}
	}
	if e.bucket.learned.listV1.Load() && !e.bucket.provider.ListV1 {
		return notable("", "ListObjectsV2 does not page here, so listings go by marker"), nil
	}
	return good("pages of two keys gave each key once"), nil
}

// oddNames looks for names that the server changes in silence. One that it refuses only fails its own file.
func (e *examination) oddNames(ctx context.Context) (store.Finding, error) {
	var stored, refused []entry.Key
	for _, key := range []entry.Key{controlKey, `names/c\d`, "names/e\u0301", "names/f?#&="} {
		held, err := e.tryName(ctx, key)
		if err != nil {
			return store.Finding{}, err
		}
		if held {
			stored = append(stored, key)
		} else {
			refused = append(refused, key)
		}
	}
	got, err := e.listed(ctx, "names/", false)
	switch {
	case err != nil:
		return store.Finding{}, err
	case !slices.Equal(got, stored):
		return broken(e.providerCure("set provider to the service's own profile"),
			"names are changed in silence: %q were written, but %q are listed", stored, got), nil
	case len(refused) > 0:
		return notable("", "files with names such as %q cannot be held, and will fail by name", refused), nil
	}
	return good("control characters, backslashes and accents keep their bytes"), nil
}

// tryName reports whether a job would send the key, and the server takes it.
func (e *examination) tryName(ctx context.Context, key entry.Key) (held bool, err error) {
	if e.bucket.provider.flaw(e.bucket.fullKey(key)) != "" {
		return false, nil
	}
	err = e.bucket.checkListable(ctx, key)
	if entry.ClassOf(err) != entry.ThisFile {
		return false, err
	}
	if err != nil {
		return false, nil //nolint:nilerr // that is the answer
	}
	refusal, err := e.attempt(ctx, e.putSampleOperation(key))
	if refusal != nil {
		delete(e.keys, key)
	}
	if refusal != nil || err != nil {
		return false, err
	}
	// A job finds out in the same way that the server has stored it under another name.
	err = e.bucket.checkSpelling(ctx, key)
	if err == nil || entry.ClassOf(err) != entry.ThisFile {
		return err == nil, err
	}
	return false, e.bucket.Delete(ctx, key)
}
