package s3

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
	"sync-agent/syncer/store"
)

// An object's tags, class, redirect, encryption and headers that are not ASCII are extras: servers refuse them, each with a code
// of its own, and policies deny them. A write offers them all, and goes without those that are refused.

// way is a kind of write. A server may keep by one what it refuses or forgets by another.
type way string

const (
	byPut    way = "put"
	byCopy   way = "copy"
	byParts  way = "parts"
	byMarker way = "marker"
)

// feature is one thing that an object may have, as it is written in one way.
type feature struct {
	way  way
	name string
}

const encryptionName = "encryption"

func className(class string) string { return "storage class " + class }

// extra is something that a write can go without.
type extra struct {
	name   string
	remove func(*store.Meta)
}

// extrasOf leaves out what the job's rules and settings ask for. A write fails rather than go without that.
func (b *Bucket) extrasOf(target store.Target) (extras []extra) {
	meta := target.Meta
	if meta.Tags != nil && !meta.HasGivenTags() {
		extras = append(extras, extra{store.TagsName, removeTags})
	}
	if meta.Storage.Class != "" && !meta.IsGiven(store.ClassName) {
		extras = append(extras, extra{className(meta.Storage.Class), removeClass})
	}
	for name, value := range meta.Headers {
		if (name == redirectHeader || !isPrintableASCII(value)) && !meta.IsGiven(name) {
			extras = append(extras, extra{name, func(m *store.Meta) { removeHeader(m, name) }})
		}
	}
	if meta.Storage.Encryption != "" {
		extras = append(extras, extra{encryptionName, removeEncryption})
	}
	return extras
}

func removeTags(meta *store.Meta) {
	if len(meta.Tags) > 0 {
		meta.Lose(store.TagsName)
	}
	meta.Tags = nil
}

func removeClass(meta *store.Meta) {
	meta.Lose(className(meta.Storage.Class))
	meta.Storage.Class = ""
}

func removeEncryption(meta *store.Meta) {
	meta.Lose(encryptionName)
	meta.Storage.Encryption = ""
	meta.Storage.KMSKeyID = ""
}

func removeHeader(meta *store.Meta, name string) {
	meta.Lose(name)
	meta.Headers = maps.Clone(meta.Headers) // the caller's stays as it is
	delete(meta.Headers, name)
}

func removeUserMeta(meta *store.Meta, name string) {
	meta.Lose(store.UserPrefix + name)
	meta.User = maps.Clone(meta.User)
	delete(meta.User, name)
}

// offer sends the target with as much as the server takes, and returns the metadata that it took.
func (b *Bucket) offer(how way, target store.Target, send func(store.Target) error) (_ store.Meta, err error) {
	target.Meta, err = b.storableMeta(target)
	if err != nil {
		return store.Meta{}, err
	}
	for _, extra := range b.extrasOf(target) {
		if _, refused := b.learned.refused.Load(feature{how, extra.name}); refused {
			extra.remove(&target.Meta)
		}
	}
	err = send(target)
	for codeOf(err) == "MetadataTooLarge" && b.opts.DropLongHeaders && removeLongest(&target.Meta) {
		err = send(target)
	}
	if !mayConcernExtra(err) {
		return target.Meta, err
	}
	return b.offerLess(how, target, send, err)
}

// offerLess finds out which extra is refused: it goes without each in turn, and then without all.
func (b *Bucket) offerLess(how way, target store.Target, send func(store.Target) error, refusal error) (store.Meta, error) {
	extras := b.extrasOf(target)
	trials := slices.Collect(slices.Chunk(extras, 1))
	if len(extras) > 1 {
		trials = append(trials, extras)
	}
	for _, without := range trials {
		less := target
		for _, extra := range without {
			extra.remove(&less.Meta)
		}
		err := send(less)
		if mayConcernExtra(err) {
			continue
		}
		// One object's tags may be refused for their spelling, and one key for a policy.
		holdsForAll := isNotImplemented(refusal) || without[0].name == className(target.Meta.Storage.Class)
		if err == nil && len(without) == 1 && holdsForAll {
			b.learned.refused.Store(feature{how, without[0].name}, true)
		}
		return less.Meta, err
	}
	if target.Meta.HasGivenTags() && errors.Is(refusal, store.ErrDenied) {
		refusal = entry.WithCure(refusal, "for the tags that a rule of headers gives, grant s3:PutObjectTagging beside s3:PutObject")
	} else if target.Meta.User[store.MetaGiven] != "" && errors.Is(refusal, store.ErrRejected) {
		refusal = entry.WithCure(refusal, "check that the provider takes what the rules of headers give this file")
	}
	return store.Meta{}, refusal
}

func mayConcernExtra(err error) bool {
	refused := errors.Is(err, store.ErrRejected) || errors.Is(err, store.ErrDenied)
	isAboutSize := errors.Is(err, store.ErrTooLarge) || codeOf(err) == "MetadataTooLarge"
	return refused && entry.ClassOf(err) == entry.ThisFile && !isAboutSize
}

var extraInWords = lazyregexp.New(`(?i)tagging|storage.?class|website.redirect`)

// concernsExtra goes by the words, so that a refusal of an extra is not taken for one of the write's condition.
func (e *Error) concernsExtra() bool { return extraInWords.MatchString(e.Code + " " + e.Message) }

// removeLongest reports whether there was any user metadata but the agent's own.
func removeLongest(meta *store.Meta) bool {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(meta.User)), store.IsOwnMeta)
	if len(names) == 0 {
		return false
	}
	removeUserMeta(meta, slices.MaxFunc(names, func(a, b string) int { return len(meta.User[a]) - len(meta.User[b]) }))
	return true
}

// storableMeta fails on a header that the provider is known not to hold, or leaves it out if the job says so.
func (b *Bucket) storableMeta(target store.Target) (store.Meta, error) {
	meta := target.Meta
	for name, value := range meta.Headers {
		if flaw := b.provider.headerFlaw("", name, value); flaw != "" {
			if !b.opts.DropLongHeaders {
				return meta, b.cannotHold(flaw)
			}
			removeHeader(&meta, name)
		}
	}
	for name, value := range meta.User {
		if flaw := b.provider.headerFlaw(store.UserPrefix, name, value); flaw != "" {
			if !b.opts.DropLongHeaders {
				return meta, b.cannotHold(flaw)
			}
			removeUserMeta(&meta, name)
		}
	}
	return meta, b.settleStorage(target.Key, &meta)
}

func (b *Bucket) cannotHold(flaw string) error {
	return entry.Refusal(fmt.Sprintf("%s cannot hold this object: %s", b.provider.Title, flaw),
		"change the header at the source, or set dropLongHeaders: true to store the object without it")
}

// copyMakes reports whether a copy on the server can be trusted with the change. SeaweedFS keeps the original's
// headers, and its tags if no others are sent. Versity Gateway copies an object onto itself in place, and removes none.
func (b *Bucket) copyMakes(change store.HeaderChange) bool {
	mayBeSeaweedFS := b.isSeaweedFS() || b.mayRun(seaweedFS)
	switch change {
	case store.OtherHeaders:
		return !mayBeSeaweedFS
	case store.FewerHeaders:
		return !mayBeSeaweedFS && !b.mayRun(versity)
	case store.SameHeaders:
	}
	return true
}
