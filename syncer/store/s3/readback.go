package s3

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// Servers also take things and forget them: MinIO a redirect, Versity Gateway a class, Ceph the tags of a copy.
// So an object with more than the agent's own metadata is looked at once it is written, until one has shown that
// the server keeps what it has.

// featuresOf names what a server might forget. The agent's own metadata and a type are kept by all.
func featuresOf(meta *store.Meta) (names []string) {
	for name, value := range meta.Headers {
		switch {
		case name == "Content-Type":
		case !isPlainText(value), name == "Expires" && !isDate(value):
			names = append(names, oddText)
		default:
			names = append(names, name)
		}
	}
	for name, value := range meta.User {
		switch {
		case store.IsOwnMeta(name):
		case !isPlainText(value), value == "", strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "":
			names = append(names, oddText)
		default:
			names = append(names, store.UserPrefix)
		}
	}
	if len(meta.Tags) > 0 {
		names = append(names, store.TagsName)
	}
	if meta.Storage.Class != "" {
		names = append(names, className(meta.Storage.Class))
	}
	if meta.Storage.Encryption != "" || meta.Storage.HadKMSKey {
		names = append(names, encryptionName)
	}
	return names
}

// oddText is a feature that no one object vouches for.
const oddText = "odd text"

func isDate(text string) bool {
	_, err := http.ParseTime(text)
	return err == nil
}

// readBack adds to a write's result all that its object lacks.
func (b *Bucket) readBack(ctx context.Context, how way, sent store.Meta, written store.Written) (store.Written, error) {
	written.Dropped = sent.Lost
	how = how.to(written.Key)
	features := featuresOf(&sent)
	if b.keepsAll(how, features) {
		return written, nil
	}
	op := b.headOperation(b.fullKey(written.Key))
	if err := b.do(ctx, op); err != nil {
		return written, unlessOfOneFile(ctx, err) // credentials that may only write must take the server's word
	}
	found := b.headOf(written.Key, op.reply)
	if how != byMarker && !entry.SameETag(found.ETag, written.ETag) {
		return written, nil // it has been replaced already
	}
	forgotten := forgottenOf(&sent, found)
	for _, name := range features {
		isKept := len(forgotten) == 0 && name != oddText
		if name == store.TagsName {
			isKept = found.Meta.TagCount >= len(sent.Tags)
		}
		if isKept {
			b.learned.kept.Store(feature{how, name}, true)
		}
	}
	sent.Lose(forgotten...)
	err := b.mendTags(ctx, &sent, found, op.reply.header)
	written.Dropped = sent.Lost
	return written, err
}

// to tells a folder's marker from other objects, however it is written.
func (w way) to(key entry.Key) way {
	if entry.Path(key).IsDir() {
		return byMarker
	}
	return w
}

// keepsAll reports whether the server has shown that it does.
func (b *Bucket) keepsAll(how way, features []string) bool {
	return !slices.ContainsFunc(features, func(name string) bool {
		_, proven := b.learned.kept.Load(feature{how, name})
		return !proven
	})
}

func unlessOfOneFile(ctx context.Context, err error) error {
	if entry.ClassOf(err) == entry.ThisFile && ctx.Err() == nil {
		return nil
	}
	return err
}

// forgottenOf names what was sent and is not found, apart from tags.
func forgottenOf(sent *store.Meta, found *store.Head) (names []string) {
	for name, value := range sent.Headers {
		if name != "Content-Type" && !sameText(found.Meta.Headers[name], storedValue(name, value)) {
			names = append(names, name)
		}
	}
	for name, value := range sent.User {
		if kept, has := found.Meta.User[name]; !store.IsOwnMeta(name) && (!has || !sameText(kept, value)) {
			names = append(names, store.UserPrefix+name)
		}
	}
	storage := sent.Storage
	if storage.Class != "" && storage.Class != standardClass && storage.Class != found.Meta.Storage.Class {
		names = append(names, className(storage.Class))
	}
	wantsKMS := storage.HadKMSKey || storage.UsesKMS()
	if wantsKMS && !found.OpaqueETag || storage.Encryption != "" && found.Meta.Storage.Encryption == "" {
		names = append(names, encryptionName)
	}
	return names
}

// mendTags sets the tags anew where the server counts too few, as Ceph does after a copy and an upload in parts.
func (b *Bucket) mendTags(ctx context.Context, sent *store.Meta, found *store.Head, header http.Header) error {
	count, stated := tagCountOf(header)
	if count >= len(sent.Tags) {
		return nil
	}
	if stated {
		err := b.putTags(ctx, found.Key, sent.Tags)
		if err != nil {
			sent.Lose(store.TagsName)
		}
		return unlessOfOneFile(ctx, err)
	}
	err := found.Meta.LoadTags(ctx)
	if len(found.Meta.Tags) < len(sent.Tags) {
		sent.Lose(store.TagsName)
	}
	return unlessOfOneFile(ctx, err)
}
