package storetest

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/memory"
)

var objectChecks = []destinationCheck{
	{"IsUsableWhileEmpty", isUsableWhileEmpty},
	{"StatesConsistentTraitsAndLimits", statesConsistentTraitsAndLimits},
	{"GivesBackWhatWasPut", givesBackWhatWasPut},
	{"TellsOnlyTrueChecksums", tellsOnlyTrueChecksums},
	{"LeavesTheTargetAsItWas", leavesTheTargetAsItWas},
	{"KeysAndStoresEachKindOfEntry", keysAndStoresEachKindOfEntry},
	{"RefusesBytesThatMissTheirChecksum", refusesBytesThatMissTheirChecksum},
	{"ReadsExactlyThatObject", readsExactlyThatObject},
	{"HeedsConditions", heedsConditions},
	{"ListsEveryObject", listsEveryObject},
	{"Deletes", deletes},
	{"WritesNothingOnceCancelled", writesNothingOnceCancelled},
	{"FindsItsFolding", findsItsFolding},
}

func isUsableWhileEmpty(d *destination) {
	must(d.t, d.store.Check(d.ctx))
	d.wantAbsent("missing")
	d.wantAbsent("no/such/folder")
	d.wantFiles()
	must(d.t, d.store.Flush(d.ctx))
	must(d.t, d.store.Finish(d.ctx))
}

func statesConsistentTraitsAndLimits(d *destination) {
	if hasFolders := d.store.Folders() != nil; hasFolders != d.store.Traits().Hierarchical {
		d.t.Errorf("it has Folders: %t, with the traits %+v", hasFolders, d.store.Traits())
	}
	limits := d.store.Limits()
	if limits.MinPartSize < 1 || limits.MaxPartSize < limits.MinPartSize || limits.MaxParts < 2 || limits.MaxObjectSize < 1 {
		d.t.Errorf("no upload fits the limits %+v", limits)
	}
}

// richTarget has more metadata than a file system keeps.
func richTarget(key entry.Key) store.Target {
	target := fileTarget(key)
	target.Meta.User[store.MetaWriter] = "some-job"
	target.Meta.Headers["Cache-Control"] = "max-age=60"
	return target
}

func givesBackWhatWasPut(d *destination) {
	for key, text := range map[entry.Key]string{"plain": "hello", "empty": "", "a/b/c d+e%20é.txt": "deep"} {
		target := richTarget(key)
		written := d.putTarget(target, text)
		must(d.t, d.store.Flush(d.ctx))
		d.wantWritten(written, key)
		d.wantBytes(key, text)
		d.wantMeta(key, target.Meta)
		if written.XattrsLost {
			d.t.Errorf("%q has lost extended attributes that it never had", key)
		}
	}
	must(d.t, d.store.Finish(d.ctx))
	d.wantWritten(d.put("plain", "written after Finish"), "plain")
	d.wantBytes("plain", "written after Finish")
}

func tellsOnlyTrueChecksums(d *destination) {
	d.put("f", "hello")
	head := d.head("f")
	wantChecksums(d.t, head.Checksums, "hello")
	sum, err := hex.DecodeString(head.ETag)
	meantAsMD5 := d.store.Traits().ETagIsContent && !head.OpaqueETag && err == nil && len(sum) == 16
	if meantAsMD5 && !bytes.Equal(sum, memory.ChecksumOf(entry.MD5, "hello").Sum) {
		d.t.Errorf("the ETag %s is not the MD5", head.ETag)
	}
}

func leavesTheTargetAsItWas(d *destination) {
	// No file system takes an attribute in this namespace.
	attrs := entry.Attrs{Mode: entry.ModeFile | 0o600, Xattrs: entry.PackXattrs(map[string]string{"unknown.name": "value"})}
	target := targetOf(entry.Entry{Path: "f", Attrs: attrs})
	before := target.Meta.Sum()
	written := d.putTarget(target, "hello")
	if target.Meta.Sum() != before {
		d.t.Errorf("the write has changed its target's metadata to %v", target.Meta)
	}
	if kept := d.head("f").Meta.Attrs().Xattrs == attrs.Xattrs; kept == written.XattrsLost {
		d.t.Errorf("the extended attributes are kept: %t, and reported lost: %t", kept, written.XattrsLost)
	}
}

func keysAndStoresEachKindOfEntry(d *destination) {
	keyOf := func(e entry.Entry) entry.Key {
		key, err := d.store.Key(&e, nil)
		must(d.t, err)
		return key
	}
	link := entry.Entry{
		Path: "name", Kind: entry.Link, Size: 6,
		ModTime: entry.Time{Sec: 1_600_000_000}, Attrs: entry.Attrs{Mode: entry.ModeLink | 0o777},
	}
	fileKey := keyOf(entry.Entry{Path: "name"})
	linkKey := keyOf(link)
	folderKey := keyOf(entry.Entry{Path: "name/", Kind: entry.Dir})
	if d.store.Traits().KeepsMetadata && (fileKey == linkKey || fileKey == folderKey || linkKey == folderKey) {
		d.t.Errorf("a file, a link and a folder of one name have the keys %q, %q and %q", fileKey, linkKey, folderKey)
	}

	target := targetOf(link)
	target.Key = linkKey
	written, err := d.store.Put(d.ctx, target, d.body("target"))
	if slices.Contains(d.lacks, Links) {
		if err == nil || !strings.Contains(err.Error(), "link") {
			d.t.Errorf("a link gives %v, want a refusal that says so", err)
		}
		d.wantFiles()
	} else {
		must(d.t, err)
		d.wantWritten(written, linkKey)
		d.wantBytes(linkKey, "target")
		d.wantMeta(linkKey, target.Meta)
	}

	d.putTarget(folderTarget("folder/"), "")
	if _, listed := d.list()["folder/"]; !listed {
		d.t.Error("an empty folder is not listed")
	}
}

func refusesBytesThatMissTheirChecksum(d *destination) {
	d.put("f", "good")
	damaged := d.body("as it was read")
	damaged.Open = d.body("as it was sent").Open
	_, err := d.store.Put(d.ctx, fileTarget("f"), damaged)
	if d.store.Limits().Checksum == entry.NoChecksum {
		must(d.t, err)
		return
	}
	if err == nil {
		d.t.Error("damaged bytes were accepted")
	}
	if !slices.Contains(d.lacks, ChecksBeforeStoring) {
		d.wantBytes("f", "good")
	}
}

func readsExactlyThatObject(d *destination) {
	first := d.put("f", "0123456789")
	got := make([]byte, 4)
	must(d.t, d.store.Read(d.ctx, first.Ref, got, 3))
	if string(got) != "3456" {
		d.t.Errorf("read %q", got)
	}
	if d.store.Read(d.ctx, first.Ref, got, 8) == nil {
		d.t.Error("a read past the end succeeded, though it cannot have filled the buffer")
	}

	// A store that keeps versions may go on serving the old one.
	wantOldOrFailure := func(what string) {
		err := d.store.Read(d.ctx, first.Ref, got, 0)
		if err != nil || first.VersionID == "" || string(got) != "0123" {
			wantError(d.t, what, err, store.ErrPrecondition, store.ErrNotFound)
		}
	}
	d.put("f", "other and longer bytes")
	wantOldOrFailure("read what was replaced")
	must(d.t, d.store.Delete(d.ctx, "f"))
	wantOldOrFailure("read what was deleted")
}

func heedsConditions(d *destination) {
	putIf := func(text string, condition store.Condition) (store.Written, error) {
		target := fileTarget("f")
		target.Condition = condition
		return d.store.Put(d.ctx, target, d.body(text))
	}
	first, err := putIf("first", store.Condition{IfAbsent: true})
	must(d.t, err)
	_, err = putIf("the second", store.Condition{IfETag: first.ETag})
	must(d.t, err)

	_, err = putIf("stale", store.Condition{IfETag: first.ETag, Strict: true})
	wantError(d.t, "replace an object that has changed", err, store.ErrPrecondition)
	if d.store.Traits().Conditional {
		_, err = putIf("too late", store.Condition{IfAbsent: true})
		wantError(d.t, "create an object that is there", err, store.ErrPrecondition)
	}
	d.wantBytes("f", "the second")
	d.wantFiles("f")
}

func listsEveryObject(d *destination) {
	keys := make([]entry.Key, 30)
	written := make([]store.Written, len(keys))
	errs := make([]error, len(keys))
	var writers sync.WaitGroup
	for i := range keys {
		keys[i] = entry.Key(fmt.Sprintf("%d/%d/file %d", i%2, i%3, i))
		writers.Go(func() { written[i], errs[i] = d.store.Put(d.ctx, fileTarget(keys[i]), d.body(string(keys[i]))) })
	}
	writers.Wait()
	must(d.t, errors.Join(errs...))

	d.wantFiles(keys...)
	listed := d.list()
	for i, key := range keys {
		if got := listed[key]; got.Size != int64(len(key)) || !entry.SameETag(got.ETag, written[i].ETag) {
			d.t.Errorf("%+v is listed as %+v", written[i].Ref, got)
		}
	}
	err := d.store.List(d.ctx, func([]entry.Object) error { return errStop })
	wantError(d.t, "list for a visitor that fails", err, errStop)
}

var errStop = errors.New("the visitor has had enough")

func deletes(d *destination) {
	d.put("a/f", "goes")
	d.put("a/f2", "stays")
	for _, key := range []entry.Key{"a/f", "a/f", "no/such/key", "a/f2/below"} {
		must(d.t, d.store.Delete(d.ctx, key))
	}
	must(d.t, d.store.Flush(d.ctx))
	d.wantAbsent("a/f")
	d.wantFiles("a/f2")
}

func batchChecks(sample store.Destination) []destinationCheck {
	if sample.BatchDeleter() == nil {
		return nil
	}
	return []destinationCheck{{"DeletesJustWhatABatchNames", deletesJustWhatABatchNames}}
}

func deletesJustWhatABatchNames(d *destination) {
	deleter := d.store.BatchDeleter()
	going := []entry.Key{"a/b/deep", "a/c d+e", "a/d&<e>'", "a/f", "a/\u00e9"}
	staying := []entry.Key{"a/b/stays", "a/c d e", "a/f2", "b"}
	written := map[entry.Key]store.Written{}
	for _, key := range slices.Concat(going, staying) {
		written[key] = d.put(key, string(key))
	}
	asked := slices.Insert(slices.Clone(going), 3, "a/e is missing")
	listing, err := deleter.ListAmong(d.ctx, asked)
	must(d.t, err)
	if listing == nil || !slices.Equal(listing.Keys, asked) {
		d.t.Fatalf("the listing is %+v, want one that reaches %q", listing, asked)
	}
	for _, key := range asked {
		if listed := listing.Objects[key]; !deleter.Takes(key) || listed.ETag != written[key].ETag {
			d.t.Errorf("%q is not taken, or is listed as %+v after the write of %+v", key, listed, written[key].Ref)
		}
	}
	deleted, err := deleter.DeleteListed(d.ctx, listing, going)
	must(d.t, err)
	if !slices.Equal(deleted, going) {
		d.t.Errorf("it says that it has deleted %q, want %q", deleted, going)
	}
	d.wantFiles(staying...)
}

func writesNothingOnceCancelled(d *destination) {
	d.put("kept", "hello")
	ctx, cancel := context.WithCancel(d.ctx)
	cancel()
	_, err := d.store.Put(ctx, fileTarget("f"), d.body("hello"))
	wantError(d.t, "put", err, context.Canceled)
	wantError(d.t, "delete", d.store.Delete(ctx, "kept"), context.Canceled)
	// What was written before a stop must still be made durable.
	must(d.t, d.store.Flush(ctx))
	d.wantFiles("kept")
}

func findsItsFolding(d *destination) {
	const sample = "caf\u00e9"
	d.put(sample, "hello")
	found, err := d.store.FindFolding(d.ctx, entry.Folding{}, sample)
	must(d.t, err)
	d.wantFiles(sample)

	for other, answer := range map[entry.Key]entry.Answer{"CAF\u00e9": found.Case, "cafe\u0301": found.Unicode} {
		d.put(other, "another spelling")
		folds := d.head(sample).Size != int64(len("hello"))
		if answer != entry.AnswerOf(folds) {
			d.t.Errorf("it takes %+q for %+q: %t, but found %+v", other, sample, folds, found)
		}
		must(d.t, d.store.Delete(d.ctx, other))
		d.put(sample, "hello")
	}

	unaided, err := d.store.FindFolding(d.ctx, entry.Folding{}, "")
	must(d.t, err)
	contradicts := func(a, b entry.Answer) bool { return a != entry.Unknown && a != b }
	if contradicts(unaided.Case, found.Case) || contradicts(unaided.Unicode, found.Unicode) {
		d.t.Errorf("it found %+v without a sample, and %+v with one", unaided, found)
	}

	opposite := entry.Folding{Case: entry.AnswerOf(found.Case == entry.No), Unicode: entry.AnswerOf(found.Unicode == entry.No)}
	again, err := d.store.FindFolding(d.ctx, opposite, sample)
	must(d.t, err)
	if again != opposite {
		d.t.Errorf("it changed what was known, %+v, to %+v", opposite, again)
	}
}
