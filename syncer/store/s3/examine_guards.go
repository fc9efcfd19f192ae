package s3

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// badWrite is a write that the server must refuse.
type badWrite struct {
	what string
	op   *operation
}

// attemptAll names the writes that got through, and gives the refusals of the others.
func (e *examination) attemptAll(ctx context.Context, writes []badWrite) (accepted string, refusals []error, err error) {
	var through []string
	for _, write := range writes {
		refusal, err := e.attempt(ctx, write.op)
		if err != nil {
			return "", nil, err
		}
		if refusal == nil {
			through = append(through, write.what)
		} else {
			refusals = append(refusals, refusal)
		}
	}
	return strings.Join(through, " and "), refusals, nil
}

// wrongSums says where the checksum of other bytes is accepted. It fails if the right one is not.
func (e *examination) wrongSums(ctx context.Context, algorithm entry.Algorithm) (accepted string, err error) {
	refusal, err := e.attempt(ctx, e.putOperation(spareKey, sampleBody(algorithm)))
	if refusal != nil || err != nil {
		return "", errors.Join(refusal, err)
	}
	upload, err := e.upload(ctx, spareKey, algorithm, []byte(sampleBytes))
	if err != nil {
		return "", err
	}
	wrong := sampleBody(algorithm)
	wrong.Checksum = bodyOf([]byte("other bytes"), algorithm).Checksum
	writes := []badWrite{
		{"an object", e.putOperation(spareKey, wrong)},
		{"a part", e.bucket.putPartOperation(upload, 2, wrong)},
	}
	if algorithm == entry.CRC64NVME {
		writes = append(writes, badWrite{"a whole upload", e.bucket.completeOperation(upload, wrong.Checksum, store.Condition{})})
	}
	accepted, _, err = e.attemptAll(ctx, writes)
	return accepted, err
}

const unnoticedDamage = "so damage on the way would go unnoticed"

func (e *examination) contentMD5(ctx context.Context) (store.Finding, error) {
	accepted, err := e.wrongSums(ctx, entry.MD5)
	used := e.checksum() == entry.MD5
	switch {
	case err != nil && (used || !answered(err)):
		return store.Finding{}, err
	case err != nil:
		return notable("", "not supported, and not used: %v", err), nil
	case accepted == "":
		return good("a wrong Content-MD5 is refused"), nil
	case used && e.bucket.comparesEchoes(entry.MD5) && bytes.Equal(md5Of(e.sample.ETag).Sum, sampleBody(entry.MD5).Checksum.Sum):
		return notable("", "a wrong Content-MD5 was accepted for %s, so the job holds each ETag against the MD5 of what it sent, "+
			"and sends again what was damaged", accepted), nil
	case used:
		return broken("set checksum: crc64nvme if that is enforced; otherwise prove each run with agent verify --deep",
			"a wrong Content-MD5 was accepted for %s, %s", accepted, unnoticedDamage), nil
	}
	return notable("", "a wrong Content-MD5 was accepted for %s; it is not used", accepted), nil
}

func (e *examination) crc(ctx context.Context) (store.Finding, error) {
	const cure = "set checksum: md5"
	accepted, err := e.wrongSums(ctx, entry.CRC64NVME)
	used := e.checksum() == entry.CRC64NVME
	switch {
	case err != nil && !answered(err):
		return store.Finding{}, err
	case used && err != nil:
		return broken(cure, "%v", err), nil
	case used && accepted != "":
		return broken(e.providerCure(cure), "a wrong CRC64NVME was accepted for %s, %s", accepted, unnoticedDamage), nil
	case used:
		return good("a wrong CRC64NVME is refused"), nil
	case err != nil || accepted != "":
		return good("not enforced here, and not used"), nil
	}
	return good("a wrong CRC64NVME is refused too, though the job sends MD5"), nil
}

const (
	noConditionsCure = "set conditionalWrites: unsupported"
	overwriteRace    = "the job looks before it writes, but what someone else writes between that look or listing and the upload may be replaced"
)

// forcing has the condition sent as it is: the client neither drops it nor makes up for it.
func forcing(op *operation, condition store.Condition) *operation {
	op.condition = condition
	op.forced = true
	return op
}

func (e *examination) conditions(ctx context.Context) (store.Finding, error) {
	provider := &e.bucket.provider
	if provider.CreateOnly == Absent {
		return notable("", "not used with this remote: %s", overwriteRace), nil
	}
	completion, err := e.completionOverAnObject(ctx)
	if err != nil {
		return store.Finding{}, err
	}
	etag, err := e.putSample(ctx, spareKey)
	if err != nil {
		return store.Finding{}, err
	}
	putIf := func(condition store.Condition) *operation { return forcing(e.putSampleOperation(spareKey), condition) }
	ifAbsent := store.Condition{IfAbsent: true}
	writes := []badWrite{
		{"a write over an object", putIf(ifAbsent)},
		{"an upload over an object", forcing(completion, ifAbsent)},
	}
	if provider.IfMatch != Absent {
		writes = append(writes, badWrite{"a write over another version", putIf(store.Condition{IfETag: otherETag})})
		refusal, err := e.writeOverRightVersion(ctx, etag)
		switch {
		case err != nil:
			return store.Finding{}, err
		case errors.Is(refusal, store.ErrDenied):
			return store.Finding{}, refusal
		case refusal != nil && !isNotImplemented(refusal):
			return broken(noConditionsCure, "a write over the right version was refused: %v", refusal), nil
		}
	}
	accepted, refusals, err := e.attemptAll(ctx, writes)
	if err != nil {
		return store.Finding{}, err
	}
	return e.judgeConditions(accepted, refusals), nil
}

// completionOverAnObject has a key of its own, since Garage ends an upload when its key is written to.
func (e *examination) completionOverAnObject(ctx context.Context) (*operation, error) {
	const key = "taken"
	if _, err := e.putSample(ctx, key); err != nil {
		return nil, err
	}
	upload, err := e.upload(ctx, key, e.checksum(), []byte(sampleBytes))
	if err != nil {
		return nil, err
	}
	return e.bucket.completeOperation(upload, sampleBody(e.checksum()).Checksum, store.Condition{}), nil
}

// writeOverRightVersion finds the spelling of If-Match that holds, as a job would.
func (e *examination) writeOverRightVersion(ctx context.Context, etag string) (refusal, err error) {
	op := e.putSampleOperation(spareKey)
	op.condition = store.Condition{IfETag: etag, Strict: true}
	return e.attempt(ctx, op)
}

func (e *examination) judgeConditions(accepted string, refusals []error) store.Finding {
	for _, refusal := range refusals {
		if isNotImplemented(refusal) {
			return risky("", "the server does not implement them: %s", overwriteRace)
		}
		if !errors.Is(refusal, store.ErrPrecondition) {
			return broken(noConditionsCure, "%v", refusal)
		}
	}
	provider := &e.bucket.provider
	relied := provider.CreateOnly == Enforced
	switch {
	case accepted != "" && relied:
		cure := noConditionsCure
		if e.bucket.opts.ConditionalWrites == "" {
			cure = e.providerCure(cure)
		}
		return broken(cure, "the job relies on them, but %s got through", accepted)
	case accepted != "":
		return notable("", "%s got through: %s", accepted, overwriteRace)
	case !relied && provider.IfMatch != Absent:
		return good("a write over an unexpected object is refused, and the job also looks first")
	}
	return good("a write over an unexpected object is refused")
}

func (e *examination) copies(ctx context.Context) (store.Finding, error) {
	const (
		cure = "set disableServerCopy: true"
		size = int64(len(sampleBytes))
	)
	b := e.bucket
	if b.provider.NoPinnedCopy {
		return notable("", "not used with this remote: renamed files are sent again"), nil
	}
	target := sampleTarget(spareKey)
	target.Meta.User["uid"] = "1001"
	e.keys[spareKey] = true
	_, err := b.Copy(ctx, target, b.Origin(e.sample, size))
	if isRefusal(err) && !errors.Is(err, store.ErrDenied) {
		return risky(cure+" to spare the attempts", "renamed files are sent again: %v", err), nil
	}
	if err != nil {
		return store.Finding{}, err
	}
	head, err := b.Head(ctx, spareKey)
	if err != nil {
		return store.Finding{}, err
	}
	if head.Size != size || !head.Meta.SameAttrs(target.Meta) {
		return broken(cure, "a copy did not get the original's size and its own metadata"), nil
	}

	stale := pinned(b.Origin(entry.Ref{Key: sampleKey, ETag: otherETag}, size))
	writes := []badWrite{{"an object", b.copyOperation(target, stale)}}
	if !b.provider.NoPartCopy {
		upload, err := e.upload(ctx, spareKey, entry.MD5)
		if err != nil {
			return store.Finding{}, err
		}
		writes = append(writes, badWrite{"a part", b.copyPartOperation(upload, 1, size, stale)})
	}
	accepted, _, err := e.attemptAll(ctx, writes)
	if err != nil {
		return store.Finding{}, err
	}
	const ignored = "%s could be copied from another version than the one named"
	switch {
	case accepted != "" && b.provider.EnforcesCopyPin:
		return broken(e.providerCure("set provider: generic"), ignored, accepted), nil
	case accepted != "":
		return notable("", ignored+", so the job looks at the original as it copies", accepted), nil
	}
	return good("the server copies exactly the version named"), nil
}
