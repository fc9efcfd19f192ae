package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// writeSample writes as a job would. If that is refused, it leaves out one
// setting at a time to find which is to blame.
func (e *examination) writeSample(ctx context.Context) error {
	write := func() error {
		r := e.put(sampleKey, sampleBody(e.provider.Checksum))
		r.condition.IfAbsent = true
		err := e.call(ctx, r, func(reply *http.Response) error {
			e.sample, e.reply = bare(reply.Header.Get("Etag")), reply.Header
			return acknowledged(e.sample)
		})
		if r.tries > 1 && errors.Is(err, store.ErrPrecondition) {
			e.sample, err = e.store(ctx, sampleKey) // only the reply was lost
		}
		return err
	}
	err := write()
	if err == nil {
		return nil
	}
	cure := ownCure(err)
	for _, suspect := range []struct {
		set   bool
		unset func()
		cure  string
	}{
		{e.opts.StorageClass != "", func() { e.opts.StorageClass = "" }, "change or remove storageClass"},
		{e.opts.ServerSideEncryption != "", func() { e.opts.ServerSideEncryption, e.opts.KMSKeyID = "", "" }, "change or remove serverSideEncryption and kmsKeyId"},
		{e.provider.Checksum != entry.MD5, func() { e.provider.Checksum = entry.MD5 }, "set checksum: md5"},
		{!e.noCreateOnly.Load(), func() { e.noCreateOnly.Store(true) }, "set conditionalWrites: unsupported"},
	} {
		if suspect.set && isRefusal(err) {
			if suspect.unset(); write() == nil {
				cure = suspect.cure
				break
			}
		}
	}
	if e.sample == "" && isRefusal(err) {
		clear(e.keys)
	}
	return entry.WithCure(fmt.Errorf("write to %s: %w", e, err), cure)
}

func (e *examination) clock(context.Context) (store.Finding, error) {
	theirs, err := http.ParseTime(e.reply.Get("Date"))
	if err != nil {
		return notable("", "the server does not tell its time"), nil //nolint:nilerr // it need not
	}
	if offset := time.Until(theirs).Round(time.Second); offset.Abs() > time.Minute {
		return risky("set the clock that is wrong", "the server's clock is %s from this machine's; requests are signed with its time, but \"newer\" may be misjudged", offset), nil
	}
	return good("within a minute of the server's"), nil
}

func (e *examination) readBack(ctx context.Context) (store.Finding, error) {
	const offset = 5
	got := make([]byte, 20)
	if err := e.Read(ctx, entry.Ref{Key: sampleKey, ETag: e.sample}, got, offset); err != nil {
		return store.Finding{}, err
	}
	if string(got) != sampleBytes[offset:offset+len(got)] {
		return broken("check any proxy between here and the endpoint", "the bytes that came back are not those written"), nil
	}
	return good("a range came back as written"), nil
}

func (e *examination) metadata(ctx context.Context) (store.Finding, error) {
	head, err := e.Head(ctx, sampleKey)
	if err != nil {
		return store.Finding{}, err
	}
	written := sampleTarget(sampleKey).Meta.User
	lost := slices.DeleteFunc(slices.Sorted(maps.Keys(written)), func(name string) bool { return head.Meta.User[name] == written[name] })
	if len(lost) > 0 {
		return broken("let x-amz-meta-* headers through any proxy between here and the endpoint", "%s did not come back, so a restore would lack them", strings.Join(lost, ", ")), nil
	}
	return good("times, modes and owners are kept"), nil
}

func (e *examination) folders(ctx context.Context) (store.Finding, error) {
	const marker = "folder/"
	private := store.Content{Entry: entry.Entry{Path: marker, Kind: entry.Dir, Attrs: entry.Attrs{Mode: entry.ModeDir | 0o700}}}
	e.keys[marker] = true
	if _, err := e.Put(ctx, store.Target{Key: marker, Meta: store.MetaOf(&private, 0)}, bodyOf(nil, nil, e.provider.Checksum)); err != nil {
		return store.Finding{}, err
	}
	head, err := e.Head(ctx, marker)
	if err != nil {
		return store.Finding{}, err
	}
	if head.Meta.Attrs().Mode != private.Mode {
		return risky("look at the folders' permissions after a restore", "a folder's marker comes back without its metadata, so a restore cannot know folders' modes, owners and ACLs"), nil
	}
	return good("a folder's marker keeps its mode and owner"), nil
}

func (e *examination) headersOf(ctx context.Context, key entry.Key) (header http.Header, err error) {
	err = e.call(ctx, e.object(http.MethodHead, key), func(reply *http.Response) error {
		header = reply.Header
		return nil
	})
	return header, err
}

func (e *examination) storageClass(ctx context.Context) (store.Finding, error) {
	const cure = "change or remove storageClass"
	if e.class == "" {
		return store.Finding{}, nil
	}
	r := e.put("classed", sampleBody(e.provider.Checksum))
	r.header.Set("X-Amz-Storage-Class", e.class)
	if _, err := e.send(ctx, r); err != nil {
		return broken(cure, "%s: %v", e.class, err), nil
	}
	header, err := e.headersOf(ctx, "classed")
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
	const name = "Server-Side-Encryption"
	asked, used := e.opts.ServerSideEncryption, vendorHeader(e.reply, name)
	if asked != "" && used == "" {
		header, _ := e.headersOf(ctx, sampleKey) // without the right to read, the write's reply is all there is
		used = vendorHeader(header, name)
	}
	switch {
	case asked != "" && (used == "" || (used == "AES256") != (asked == "AES256")):
		return broken("set up encryption on the server, or change serverSideEncryption", "the server took %s, but reports %s", asked, cmp.Or(used, "no encryption")), nil
	case used != "":
		return good("encrypted with %s", used), nil
	}
	return store.Finding{}, nil
}

// listed gives the keys under a prefix, fetched two at a time.
func (e *examination) listed(ctx context.Context, prefix entry.Key, byDirectory bool) (keys []entry.Key, err error) {
	err = e.walk(ctx, listing{prefix: e.opts.Prefix + string(prefix), byDirectory: byDirectory, pageSize: 2}, func(page Page, _ bool) error {
		for _, object := range page.Objects {
			keys = append(keys, object.Key)
		}
		keys = append(keys, page.Folders...)
		return nil
	})
	slices.Sort(keys)
	return keys, err
}

func (e *examination) listing(ctx context.Context) (store.Finding, error) {
	written := []entry.Key{"list/a b", "list/a%20c", "list/a+d", "list/e.f", "list/e/g", "list/é"}
	for _, key := range written {
		if _, err := e.store(ctx, key); err != nil {
			return store.Finding{}, err
		}
	}
	for _, byDirectory := range []bool{false, true} {
		if byDirectory {
			written[4] = "list/e/"
		}
		if got, err := e.listed(ctx, "list/", byDirectory); err != nil {
			return store.Finding{}, withProviderCure(err)
		} else if !slices.Equal(got, written) {
			return broken(matchProvider, "%q were written, but %q are listed", written, got), nil
		}
	}
	if e.listV1.Load() && !e.provider.ListV1 {
		return notable(matchProvider, "ListObjectsV2 does not page here, so listings go by marker"), nil
	}
	return good("pages of two keys gave each key once"), nil
}

const matchProvider = "set provider to the service's own profile (for pages that repeat, obs or ceph)"

func withProviderCure(err error) error {
	if answered(err) || entry.ClassOf(err) != entry.ThisFile {
		return err
	}
	return entry.WithCure(err, matchProvider)
}

// oddNames looks for names that the server changes in silence. One that it refuses only fails its own file.
func (e *examination) oddNames(ctx context.Context) (store.Finding, error) {
	var stored, refused []entry.Key
	for _, key := range []entry.Key{"names/a" + controlCharacter + "b", `names/c\d`, "names/e\u0301", "names/f?#&="} {
		if e.provider.flaw(e.opts.Prefix+string(key)) != "" {
			refused = append(refused, key)
		} else if refusal, err := e.attempt(ctx, e.put(key, sampleBody(e.provider.Checksum))); err != nil {
			return store.Finding{}, err
		} else if refusal != nil {
			refused = append(refused, key)
			delete(e.keys, key)
		} else {
			stored = append(stored, key)
		}
	}
	got, err := e.listed(ctx, "names/", false)
	switch {
	case err != nil:
		return store.Finding{}, withProviderCure(err)
	case !slices.Equal(got, stored):
		return broken(e.providerCure("set provider to the service's own profile"), "names are changed in silence: %q were written, but %q are listed", stored, got), nil
	case len(refused) > 0:
		return notable("", "files with names such as %q cannot be held, and will fail by name", refused), nil
	}
	return good("control characters, backslashes and accents keep their bytes"), nil
}

func (e *examination) deletes(ctx context.Context) (store.Finding, error) {
	if _, err := e.store(ctx, "deleted"); err != nil {
		return store.Finding{}, err
	}
	err := e.Delete(ctx, "deleted")
	switch {
	case errors.Is(err, store.ErrDenied) && e.mirror:
		return broken("grant s3:DeleteObject, or set deletes: keep", "not allowed, but the job mirrors deletions"), nil
	case errors.Is(err, store.ErrDenied):
		return notable("", "not allowed, which matters only when a file becomes a link or the reverse"), nil
	case err != nil:
		return store.Finding{}, err
	}
	if _, err := e.Head(ctx, "deleted"); err == nil {
		return broken("check any cache between here and the endpoint", "a deleted object is still there"), nil
	}
	delete(e.keys, "deleted")
	return good("an object was deleted"), nil
}
