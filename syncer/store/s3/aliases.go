package s3

import (
	"context"
	"errors"
	"path"
	"strings"
	"unicode/utf8"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// A server on a file system may take "a//b", "a/./b" or `a\b` for "a/b", and answer
// as if it had not. A profile says so where that is known. On any other server such
// a key counts only if a listing gives it back.

// cleaned is what such a server makes of a key.
func cleaned(key entry.Key) string {
	return path.Clean("./" + strings.ReplaceAll(string(key), `\`, "/"))
}

func climbs(key entry.Key) bool {
	return strings.Contains(string(key), "..") && strings.HasPrefix(cleaned(key)+"/", "../")
}

func (b *Bucket) mayAlias(key entry.Key) bool {
	return b.provider.Name == "generic" && key != "" && cleaned(key) != string(bareKey(key))
}

// unaliased is for a key that the server has answered for. Without the right to list, it is believed.
func (b *Bucket) unaliased(ctx context.Context, key entry.Key) error {
	if !b.mayAlias(key) {
		return nil
	}
	spelled := b.opts.Prefix + string(key)
	l := listing{prefix: spelled, pageSize: 1}
	if empty := strings.Index("/"+string(key), "//"); empty >= 0 {
		// SeaweedFS echoes a prefix with a doubled slash, so that must come from the server itself.
		l.prefix = b.opts.Prefix + string(key[:empty])
		spelled, l.marker = l.prefix+"/", l.prefix+"."+string(utf8.MaxRune)
	}
	first, err := b.fetch(ctx, &l)
	if err == nil {
		err = first.decode()
	}
	switch {
	case errors.Is(err, store.ErrDenied):
		return nil
	case err != nil && !errors.Is(err, store.ErrRejected):
		return err
	case err == nil && len(first.Contents) > 0 && strings.HasPrefix(blotOut(first.Contents[0].Key), blotOut(spelled)):
		return nil
	}
	return entry.Refusal("the server takes its key for "+entry.Printable(cleaned(key))+", and may hold a copy there",
		"rename or exclude it, and set provider to seaweedfs or minio, under which such keys are never sent")
}

// exactly makes a write that neither replaces another key's object nor passes for stored if it went astray.
func (b *Bucket) exactly(ctx context.Context, key entry.Key, write func() (entry.Ref, error)) (store.Written, error) {
	if b.mayAlias(key) {
		if _, err := b.Head(ctx, key); err != nil && !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrDenied) {
			return store.Written{}, err
		}
	}
	object, err := write()
	if err != nil {
		return store.Written{}, err
	}
	object.Key = key
	return store.Written{Ref: object}, b.unaliased(ctx, key)
}
