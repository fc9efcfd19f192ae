package storetest

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/memory"
)

var multipartChecks = []destinationCheck{
	{"JoinsPartsOnlyOnComplete", joinsPartsOnlyOnComplete},
	{"RefusesAPartThatMissesItsChecksum", refusesAPartThatMissesItsChecksum},
	{"TakesAPartBeforeItsChecksum", takesAPartBeforeItsChecksum},
	{"CompletesOnlyIfTheConditionHolds", completesOnlyIfTheConditionHolds},
	{"AbortsAnUploadAndLeavesItsKey", abortsAnUploadAndLeavesItsKey},
	{"AbortsAnUploadWhoseIDWasLost", abortsAnUploadWhoseIDWasLost},
}

func (d *destination) partSize() int64 { return max(d.store.Limits().MinPartSize, 16) }

// firstPart is just large enough not to be an upload's last.
func (d *destination) firstPart() string {
	const pattern = "0123456"
	return strings.Repeat(pattern, int(d.partSize())/len(pattern)+1)[:d.partSize()]
}

func (d *destination) begin(target store.Target, algorithm entry.Algorithm, size int) *entry.Upload {
	d.t.Helper()
	upload := &entry.Upload{
		Entry: entry.Entry{Path: target.Path, Size: int64(size)},
		Key:   target.Key, Algorithm: algorithm, PartSize: d.partSize(), Began: time.Now(),
	}
	id, err := d.store.Begin(d.ctx, target, upload)
	must(d.t, err)
	if id == "" {
		d.t.Fatal("the upload has no ID")
	}
	upload.ID = id
	return upload
}

// putPart adds the part to the upload's checkpoint too.
func (d *destination) putPart(upload *entry.Upload, number int, text string) {
	d.t.Helper()
	body := bodyOf(upload.Algorithm, text)
	etag, err := d.store.PutPart(d.ctx, upload, number, body)
	must(d.t, err)
	upload.Parts = append(upload.Parts, entry.Part{Number: number, Size: body.Size, ETag: etag, Checksum: body.Checksum})
	slices.SortFunc(upload.Parts, byNumber)
}

func byNumber(a, b entry.Part) int { return cmp.Compare(a.Number, b.Number) }

// wholeChecksum is empty unless the algorithm's sums can be joined.
func wholeChecksum(upload *entry.Upload, text string) entry.Checksum {
	if upload.Algorithm != entry.CRC64NVME {
		return entry.Checksum{}
	}
	return memory.ChecksumOf(upload.Algorithm, text)
}

func joinsPartsOnlyOnComplete(d *destination) {
	first := d.firstPart()
	whole := first + "last"
	d.put("a/f", "before")
	target := richTarget("a/f")
	upload := d.begin(target, d.store.Limits().Checksum, len(whole))
	d.putPart(upload, 2, "last")
	d.putPart(upload, 1, first)
	d.wantBytes("a/f", "before")
	d.wantFiles("a/f")

	held, err := d.store.Parts(d.ctx, upload)
	must(d.t, err)
	slices.SortFunc(held, byNumber)
	samePart := func(a, b entry.Part) bool {
		return a.Number == b.Number && a.Size == b.Size && entry.SameETag(a.ETag, b.ETag)
	}
	if !slices.EqualFunc(held, upload.Parts, samePart) {
		d.t.Errorf("it holds the parts %+v, want %+v", held, upload.Parts)
	}

	written, err := d.store.Complete(d.ctx, target, upload, wholeChecksum(upload, whole))
	must(d.t, err)
	d.wantWritten(written, "a/f")
	d.wantBytes("a/f", whole)
	d.wantMeta("a/f", target.Meta)
	wantChecksums(d.t, d.head("a/f").Checksums, whole)

	must(d.t, d.store.Abort(d.ctx, upload))
	d.wantBytes("a/f", whole)
}

func refusesAPartThatMissesItsChecksum(d *destination) {
	upload := d.begin(fileTarget("f"), d.store.Limits().Checksum, len("as it was read"))
	d.putPart(upload, 1, "as it was read")
	damaged := d.body("as it was read")
	damaged.Open = d.body("as it was sent").Open
	_, err := d.store.PutPart(d.ctx, upload, 1, damaged)
	if enforced := upload.Algorithm != entry.NoChecksum; enforced != (err != nil) {
		d.t.Errorf("with the checksum %s, a damaged part gives %v", upload.Algorithm, err)
	}
	must(d.t, d.store.Abort(d.ctx, upload))
}

// takesAPartBeforeItsChecksum holds a destination to its StreamsParts.
func takesAPartBeforeItsChecksum(d *destination) {
	if !d.store.Limits().StreamsParts {
		return
	}
	text := d.firstPart()
	upload := d.begin(fileTarget("f"), entry.CRC64NVME, len(text))
	known := bodyOf(entry.CRC64NVME, text)
	late := store.Body{Size: known.Size, Open: known.Open, LateCRC: func() []byte { return known.Checksum.Sum }}
	etag, err := d.store.PutPart(d.ctx, upload, 1, late)
	must(d.t, err)
	upload.Parts = []entry.Part{{Number: 1, Size: known.Size, ETag: etag, Checksum: known.Checksum}}
	_, err = d.store.Complete(d.ctx, fileTarget("f"), upload, known.Checksum)
	must(d.t, err)
	d.wantBytes("f", text)
}

func completesOnlyIfTheConditionHolds(d *destination) {
	target := fileTarget("f")
	if d.store.Traits().Conditional {
		target.IfAbsent = true
	} else {
		target.Condition = store.Condition{IfETag: d.put("f", "seen").ETag, Strict: true}
	}
	upload := d.begin(target, d.store.Limits().Checksum, len("ours"))
	d.putPart(upload, 1, "ours")
	d.put("other", "written meanwhile")
	must(d.t, d.store.Move(d.ctx, d.head("other"), "f"))

	_, err := d.store.Complete(d.ctx, target, upload, wholeChecksum(upload, "ours"))
	wantError(d.t, "complete", err, store.ErrPrecondition)
	must(d.t, d.store.Abort(d.ctx, upload))
	d.wantBytes("f", "written meanwhile")
}

// wantNoUpload accepts an empty list of parts, which is what some servers give for any ID.
func (d *destination) wantNoUpload(upload *entry.Upload) {
	d.t.Helper()
	if parts, err := d.store.Parts(d.ctx, upload); err != nil || len(parts) > 0 {
		wantError(d.t, "list the parts of an aborted upload", err, store.ErrNoSuchUpload, store.ErrNotFound)
	}
	_, err := d.store.PutPart(d.ctx, upload, 1, d.body("x"))
	wantError(d.t, "add to an aborted upload", err, store.ErrNoSuchUpload, store.ErrNotFound)
}

func abortsAnUploadAndLeavesItsKey(d *destination) {
	d.put("f", "before")
	upload := d.begin(fileTarget("f"), d.store.Limits().Checksum, len("part"))
	d.putPart(upload, 1, "part")
	must(d.t, d.store.Abort(d.ctx, upload))
	must(d.t, d.store.Abort(d.ctx, upload))
	d.wantNoUpload(upload)

	_, err := d.store.Complete(d.ctx, fileTarget("f"), upload, wholeChecksum(upload, "part"))
	wantError(d.t, "complete an aborted upload", err, store.ErrNoSuchUpload, store.ErrNotFound)
	if d.store.Traits().Conditional {
		target := fileTarget("f")
		target.IfAbsent = true
		_, err = d.store.Complete(d.ctx, target, upload, wholeChecksum(upload, "part"))
		wantError(d.t, "complete it on a condition", err, store.ErrNoSuchUpload, store.ErrNotFound, store.ErrPrecondition)
	}
	d.wantBytes("f", "before")
}

func abortsAnUploadWhoseIDWasLost(d *destination) {
	lost := d.begin(fileTarget("f"), d.store.Limits().Checksum, 1)
	neighbour := d.begin(fileTarget("f2"), d.store.Limits().Checksum, 1)
	checkpoint := *lost
	checkpoint.ID = ""
	must(d.t, d.store.Abort(d.ctx, &checkpoint))
	if !slices.Contains(d.lacks, DatesOfUploads) {
		d.wantNoUpload(lost)
	}

	d.putPart(neighbour, 1, "x")
	must(d.t, d.store.Abort(d.ctx, neighbour))
}
