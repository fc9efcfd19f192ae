package s3

import (
	"context"
	"errors"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// Whole reaches all of a bucket, by keys that include any prefix.
type Whole struct{ bucket *Bucket }

func (b *Bucket) Whole() Whole { return Whole{bucket: b} }

// Prefix is that of the bucket's own keys.
func (b *Bucket) Prefix() entry.Key { return entry.Key(b.opts.Prefix) }

// List calls visit with each page that follows the key after, until that returns false.
func (w Whole) List(ctx context.Context, prefix, after entry.Key, byFolder bool, visit func([]entry.Object, []entry.Key) bool) error {
	b := w.bucket
	start, isInside := strings.CutPrefix(string(prefix), b.opts.Prefix)
	if isInside && b.learned.probed.Load().rulesOut(start) {
		return nil
	}
	errEnough := errors.New("enough")
	l := listing{prefix: string(prefix), marker: string(after), byDirectory: byFolder, wholeKeys: true}
	err := b.walk(ctx, l, func(page Page, _ bool) error {
		if !visit(page.Objects, page.Folders) {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (w Whole) Head(ctx context.Context, key entry.Key) (*store.Head, error) {
	b := w.bucket
	op := b.headOperation(string(key))
	if err := b.do(ctx, op); err != nil {
		return nil, err
	}
	head := b.headOf(key, op.reply)
	head.Meta.ReadTags = nil // it would take the key for one under the prefix
	return head, nil
}

func (w Whole) Read(ctx context.Context, object entry.Ref, p []byte, offset int64) error {
	return w.bucket.read(ctx, string(object.Key), object, p, offset)
}

// Put stores a small object of the agent's own. Its key must lie under the bucket's prefix.
func (w Whole) Put(ctx context.Context, key entry.Key, content []byte) error {
	b := w.bucket
	target := store.Target{
		Key:  entry.Key(strings.TrimPrefix(string(key), b.opts.Prefix)),
		Meta: store.Meta{Headers: map[string]string{"Content-Type": "application/octet-stream"}},
	}
	_, err := b.Put(ctx, target, bodyOf(content, b.provider.Checksum))
	return err
}
