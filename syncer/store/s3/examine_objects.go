package s3

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func (e *examination) clock(context.Context) (store.Finding, error) {
	theirs, err := http.ParseTime(e.sampleReply.Get("Date"))
	if err != nil {
		return notable("", "the server does not tell its time"), nil //nolint:nilerr // it need not
	}
	if offset := time.Until(theirs).Round(time.Second); offset.Abs() > time.Minute {
		return risky("set the clock that is wrong",
			`the server's clock is %s from this machine's; requests are signed with its time, but "newer" may be misjudged`,
			offset), nil
	}
	return good("within a minute of the server's"), nil
}

func (e *examination) readBack(ctx context.Context) (store.Finding, error) {
	const offset = 5
	got := make([]byte, 20)
	if err := e.bucket.Read(ctx, e.sample, got, offset); err != nil {
		return store.Finding{}, err
	}
	if !strings.HasPrefix(sampleBytes[offset:], string(got)) {
		return broken(proxyCure, "the bytes that came back are not those written"), nil
	}
	return good("a range came back as written"), nil
}

func (e *examination) metadata(ctx context.Context) (store.Finding, error) {
	head, err := e.bucket.Head(ctx, sampleKey)
	if err != nil {
		return store.Finding{}, err
	}
	written := sampleTarget(sampleKey).Meta.User
	cameBack := func(name string) bool { return head.Meta.User[name] == written[name] }
	lost := slices.DeleteFunc(slices.Sorted(maps.Keys(written)), cameBack)
	if len(lost) > 0 {
		return broken("let x-amz-meta-* headers through any proxy between here and the endpoint",
			"%s did not come back, so a restore would lack them", strings.Join(lost, ", ")), nil
	}
	return good("times, modes and owners are kept"), nil
}

func (e *examination) folders(ctx context.Context) (store.Finding, error) {
	const marker = "folder/"
	private := entry.Entry{Path: marker, Kind: entry.Dir, Attrs: entry.Attrs{Mode: entry.ModeDir | 0o700}}
	target := store.Target{Key: marker, Meta: store.MetaOf(&store.Content{Entry: private}, 0)}
	e.keys[marker] = true
	if _, err := e.bucket.Put(ctx, target, bodyOf(nil, e.checksum())); err != nil {
		return store.Finding{}, err
	}
	head, err := e.bucket.Head(ctx, marker)
	if err != nil {
		return store.Finding{}, err
	}
	if head.Meta.Attrs().Mode != private.Mode {
		return risky("look at the folders' permissions after a restore",
			"a folder's marker comes back without its metadata, so a restore cannot know folders' modes, owners and ACLs"), nil
	}
	return good("a folder's marker keeps its mode and owner"), nil
}

func (e *examination) headersOf(ctx context.Context, key entry.Key) (http.Header, error) {
	op := e.bucket.headOperation(e.bucket.fullKey(key))
	if err := e.bucket.do(ctx, op); err != nil {
		return nil, err
	}
	return op.reply.header, nil
}

func (e *examination) storageClass(ctx context.Context) (store.Finding, error) {
	const (
		key  = "classed"
		cure = "change or remove storageClass"
	)
	if e.class == "" {
		return store.Finding{}, nil
	}
	usual := e.bucket.opts.StorageClass
	e.bucket.opts.StorageClass = e.class
	_, err := e.putSample(ctx, key)
	e.bucket.opts.StorageClass = usual
	if err != nil {
		return broken(cure, "%s: %v", e.class, err), nil
	}
	header, err := e.headersOf(ctx, key)
	if err != nil {
		return store.Finding{}, err
	}
	// Vendors may answer with their own name for a class.
	stored := cmp.Or(strings.ToUpper(vendorHeader(header, "Storage-Class")), "STANDARD")
	if stored == "STANDARD" && e.class != stored {
		return broken(cure, "the server took %s, but stored the object as STANDARD", e.class), nil
	}
	return good("stored as %s", stored), nil
}

func (e *examination) encryption(ctx context.Context) (store.Finding, error) {
	const (
		name       = "Server-Side-Encryption"
		serversKey = "AES256"
	)
	asked := e.bucket.opts.ServerSideEncryption
	used := vendorHeader(e.sampleReply, name)
	if asked != "" && used == "" {
		header, _ := e.headersOf(ctx, sampleKey) // without the right to read, the write's reply is all there is
		used = vendorHeader(header, name)
	}
	// Vendors have their own names for KMS, so only the kind of key is compared.
	applied := used != "" && (used == serversKey) == (asked == serversKey)
	switch {
	case asked != "" && !applied:
		return broken("set up encryption on the server, or change serverSideEncryption",
			"the server took %s, but reports %s", asked, cmp.Or(used, "no encryption")), nil
	case used != "":
		return good("encrypted with %s", used), nil
	}
	return store.Finding{}, nil
}

func (e *examination) deletes(ctx context.Context) (store.Finding, error) {
	const key = "deleted"
	if _, err := e.putSample(ctx, key); err != nil {
		return store.Finding{}, err
	}
	err := e.bucket.Delete(ctx, key)
	switch {
	case errors.Is(err, store.ErrDenied) && e.needs.Deletes:
		return broken("grant s3:DeleteObject, or set deletes: keep", "not allowed, but the job mirrors deletions"), nil
	case errors.Is(err, store.ErrDenied):
		return notable("", "not allowed, which matters only when an object must be moved out of a file's way"), nil
	case err != nil:
		return store.Finding{}, err
	}
	if _, err := e.bucket.Head(ctx, key); err == nil {
		return broken("check any cache between here and the endpoint", "a deleted object is still there"), nil
	}
	delete(e.keys, key)
	return good("an object was deleted"), nil
}
