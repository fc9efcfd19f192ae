package storetest

import (
	"slices"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func copyChecks(sample store.Destination) []destinationCheck {
	checks := []destinationCheck{
		{"MovesAnObjectWithItsMetadata", movesAnObjectWithItsMetadata},
		{"MovesOnlyThatObject", movesOnlyThatObject},
		{"CannotCopyFromAnotherAccount", cannotCopyFromAnotherAccount},
	}
	if !sample.CanCopy(sample.Origin(entry.Ref{Key: "f", ETag: "etag"}, 1)) {
		return checks
	}
	checks = append(checks, destinationCheck{"CopiesExactlyThatVersion", copiesExactlyThatVersion})
	if sample.Limits().CopiesParts {
		checks = append(checks, destinationCheck{"CopiesAPartFromTheSameRange", copiesAPartFromTheSameRange})
	}
	return checks
}

const keptKey = entry.KeptFolder + "a/f"

func movesAnObjectWithItsMetadata(d *destination) {
	for _, text := range []string{"to a free key", "over the one before"} {
		target := richTarget("a/f")
		d.putTarget(target, text)
		must(d.t, d.store.Move(d.ctx, d.head("a/f"), keptKey))
		must(d.t, d.store.Flush(d.ctx))
		d.wantAbsent("a/f")
		d.wantBytes(keptKey, text)
		d.wantMeta(keptKey, target.Meta)
		d.wantFiles(keptKey)
	}
}

func movesOnlyThatObject(d *destination) {
	d.put("a/f", "seen")
	seen := d.head("a/f")
	d.put("a/f", "written since")
	wantError(d.t, "move what was replaced", d.store.Move(d.ctx, seen, keptKey), store.ErrPrecondition)
	d.wantBytes("a/f", "written since")

	must(d.t, d.store.Delete(d.ctx, "a/f"))
	if d.store.Move(d.ctx, seen, keptKey) == nil {
		d.t.Error("what was deleted has been moved")
	}
	d.wantFiles()
}

func cannotCopyFromAnotherAccount(d *destination) {
	origin := d.store.Origin(d.put("f", "hello").Ref, 5)
	origin.Account = "another"
	if d.store.CanCopy(origin) {
		d.t.Errorf("it offers to copy %+v", origin)
	}
}

func copiesExactlyThatVersion(d *destination) {
	origin := d.store.Origin(d.put("a b/é+f", "hello").Ref, 5)
	target := richTarget("copy")
	if slices.Contains(d.lacks, NewHeadersOnCopies) {
		delete(target.Meta.Headers, "Cache-Control")
	}
	written, err := d.store.Copy(d.ctx, target, origin)
	must(d.t, err)
	d.wantWritten(written, "copy")
	d.wantBytes("copy", "hello")
	d.wantMeta("copy", target.Meta)

	if d.store.Traits().Conditional {
		target.IfAbsent = true
		_, err = d.store.Copy(d.ctx, target, origin)
		wantError(d.t, "copy onto a key that is taken", err, store.ErrPrecondition)
	}

	d.put("a b/é+f", "other")
	_, err = d.store.Copy(d.ctx, fileTarget("late"), origin)
	wantError(d.t, "copy what was replaced", err, store.ErrPrecondition, store.ErrNotFound)
	d.wantAbsent("late")
}

func copiesAPartFromTheSameRange(d *destination) {
	first := d.firstPart()
	origin := d.store.Origin(d.put("original", first+"copied").Ref, int64(len(first+"copied")))
	changed := "X" + first[1:]

	// Servers refuse a copied part in an upload that is checked by CRC.
	target := fileTarget("f")
	upload := d.begin(target, entry.MD5, len(first+"copied"))
	d.putPart(upload, 1, changed)
	etag, err := d.store.CopyPart(d.ctx, upload, 2, int64(len("copied")), origin)
	must(d.t, err)
	upload.Parts = append(upload.Parts, entry.Part{Number: 2, Size: int64(len("copied")), ETag: etag})
	_, err = d.store.Complete(d.ctx, target, upload, entry.Checksum{})
	must(d.t, err)
	d.wantBytes("f", changed+"copied")
}
