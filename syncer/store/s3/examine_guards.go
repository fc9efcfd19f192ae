package s3

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// trap is a request that the server must refuse.
type trap struct {
	what    string
	request *request
}

// spring names the traps that got through, and gives the refusals of the others.
func (e *examination) spring(ctx context.Context, traps ...trap) (accepted string, refusals []error, err error) {
	var through []string
	for _, trap := range traps {
		refusal, err := e.attempt(ctx, trap.request)
		if err != nil {
			return "", nil, err
		}
		if refusal == nil {
			through = append(through, trap.what)
		} else {
			refusals = append(refusals, refusal)
		}
	}
	return strings.Join(through, " and "), refusals, nil
}

// wrongSums says where the checksum of other bytes is accepted. It fails if the right one is not.
func (e *examination) wrongSums(ctx context.Context, algorithm entry.Algorithm) (accepted string, err error) {
	if refusal, err := e.attempt(ctx, e.put(spareKey, sampleBody(algorithm))); refusal != nil || err != nil {
		return "", errors.Join(refusal, err)
	}
	upload, err := e.upload(ctx, spareKey, algorithm, []byte(sampleBytes))
	if err != nil {
		return "", err
	}
	wrong := bodyOf([]byte(sampleBytes), []byte("other bytes"), algorithm)
	part := e.ofPart(upload, 2)
	part.body = wrong
	traps := []trap{{"an object", e.put(spareKey, wrong)}, {"a part", part}}
	if algorithm == entry.CRC64NVME {
		traps = append(traps, trap{"a whole upload", e.completion(upload, wrong.Checksum)})
	}
	accepted, _, err = e.spring(ctx, traps...)
	return accepted, err
}

func (e *examination) contentMD5(ctx context.Context) (store.Finding, error) {
	accepted, err := e.wrongSums(ctx, entry.MD5)
	switch used := e.provider.Checksum == entry.MD5; {
	case err != nil && (used || !answered(err)):
		return store.Finding{}, err
	case err != nil:
		return notable("", "not supported, and not used: %v", err), nil
	case accepted == "":
		return good("a wrong Content-MD5 is refused"), nil
	case used:
		return broken("set checksum: crc64nvme if that is enforced; otherwise prove each run with agent verify --deep",
			"a wrong Content-MD5 was accepted for %s, so damage on the way would go unnoticed", accepted), nil
	}
	return notable("", "a wrong Content-MD5 was accepted for %s; it is not used", accepted), nil
}

func (e *examination) crc(ctx context.Context) (store.Finding, error) {
	accepted, err := e.wrongSums(ctx, entry.CRC64NVME)
	switch used := e.provider.Checksum == entry.CRC64NVME; {
	case err != nil && !answered(err):
		return store.Finding{}, err
	case used && err != nil:
		return broken("set checksum: md5", "%v", err), nil
	case used && accepted != "":
		return broken(e.providerCure("set checksum: md5"), "a wrong CRC64NVME was accepted for %s, so damage on the way would go unnoticed", accepted), nil
	case used:
		return good("a wrong CRC64NVME is refused"), nil
	case err != nil || accepted != "":
		return good("not enforced here, and not used"), nil
	}
	return notable("set checksum: crc64nvme, which takes less CPU than MD5", "a wrong CRC64NVME is refused, but it is not used"), nil
}

func (e *examination) conditions(ctx context.Context) (store.Finding, error) {
	const (
		off  = "set conditionalWrites: unsupported"
		race = "what someone else writes between a listing and an upload may be replaced"
	)
	if e.provider.CreateOnly == Absent {
		return notable("", "not used with this remote: %s", race), nil
	}
	upload, err := e.upload(ctx, spareKey, e.provider.Checksum, []byte(sampleBytes))
	if err != nil {
		return store.Finding{}, err
	}
	etag, err := e.store(ctx, spareKey)
	if err != nil {
		return store.Finding{}, err
	}
	// The headers are set by hand, so that the client neither drops them nor makes up for them.
	body := sampleBody(e.provider.Checksum)
	with := func(r *request, condition store.Condition) *request {
		e.provider.setCondition(r.header, condition)
		return r
	}
	traps := []trap{
		{"a write over an object", with(e.put(spareKey, body), store.Condition{IfAbsent: true})},
		{"an upload over an object", with(e.completion(upload, body.Checksum), store.Condition{IfAbsent: true})},
	}
	if e.provider.IfMatch != Absent {
		traps = append(traps, trap{"a write over another version", with(e.put(spareKey, body), store.Condition{IfETag: otherETag})})
		refusal, err := e.attempt(ctx, with(e.put(spareKey, body), store.Condition{IfETag: etag}))
		if err != nil || errors.Is(refusal, store.ErrDenied) {
			return store.Finding{}, errors.Join(err, refusal)
		} else if refusal != nil && !isNotImplemented(refusal) {
			return broken(off, "a write over the right version was refused: %v", refusal), nil
		}
	}
	accepted, refusals, err := e.spring(ctx, traps...)
	if err != nil {
		return store.Finding{}, err
	}
	for _, refusal := range refusals {
		if isNotImplemented(refusal) {
			return risky(off, "the server does not implement them: %s", race), nil
		} else if !errors.Is(refusal, store.ErrPrecondition) {
			return broken(off, "%v", refusal), nil
		}
	}
	switch relied := e.provider.CreateOnly == Enforced; {
	case accepted != "" && relied:
		return broken(e.providerCure(off), "the job relies on them, but %s got through", accepted), nil
	case accepted != "":
		return notable("", "%s got through: %s", accepted, race), nil
	case !relied && e.provider.IfMatch != Absent:
		return notable("set conditionalWrites: enforced to spare some requests", "they are enforced, but not relied on"), nil
	}
	return good("a write over an unexpected object is refused"), nil
}

func (e *examination) copies(ctx context.Context) (store.Finding, error) {
	if e.provider.NoPinnedCopy {
		return notable("", "not used with this remote: renamed files are sent again"), nil
	}
	size := int64(len(sampleBytes))
	target := sampleTarget(spareKey)
	target.Meta.User["uid"] = "1001"
	e.keys[spareKey] = true
	_, err := e.Copy(ctx, target, e.Origin(entry.Ref{Key: sampleKey, ETag: e.sample}, size))
	if isRefusal(err) && !errors.Is(err, store.ErrDenied) {
		return risky("set disableServerCopy: true to spare the attempts", "renamed files are sent again: %v", err), nil
	} else if err != nil {
		return store.Finding{}, err
	}
	head, err := e.Head(ctx, spareKey)
	if err != nil {
		return store.Finding{}, err
	}
	const off = "set disableServerCopy: true"
	if head.Size != size || !head.Meta.SameAttrs(target.Meta) {
		return broken(off, "a copy did not get the original's size and its own metadata"), nil
	}
	stale := e.Origin(entry.Ref{Key: sampleKey, ETag: otherETag}, size)
	traps := []trap{{"an object", copying(e.put(spareKey, store.Body{}), stale)}}
	traps[0].request.header.Set("X-Amz-Metadata-Directive", "REPLACE")
	if !e.provider.NoPartCopy {
		upload, err := e.upload(ctx, spareKey, entry.MD5)
		if err != nil {
			return store.Finding{}, err
		}
		part := copying(e.ofPart(upload, 1), stale)
		part.header.Set("X-Amz-Copy-Source-Range", fmt.Sprintf("bytes=0-%d", size-1))
		traps = append(traps, trap{"a part", part})
	}
	accepted, _, err := e.spring(ctx, traps...)
	if accepted != "" {
		return broken(e.providerCure(off), "%s could be copied from another version than the one named", accepted), nil
	}
	return good("the server copies exactly the version named"), err
}
