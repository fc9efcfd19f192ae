package reconcile

import (
	"slices"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// decideUnseen is for credentials that may write but not look. What is at the key is then
// found out by writing on a condition: that it is empty, or has an ETag of this job's.
func decideUnseen(f *Facts, p *Policy) Step {
	if f.Listed != nil && !f.Tries.Refused {
		return decideOverObject(f, p, f.head())
	}
	record := f.Evidence.Record
	if record != nil && record.Recheck == entry.RecheckObject {
		record = nil // a listing has said that the object is not the recorded one
	}
	interrupted := f.Evidence.Intent != nil
	switch {
	case record != nil && record.Owner != "" && p.Overwrite == Safe:
		if step, decided := decideUnchanged(f, p); decided {
			return step
		}
		return unseenConflict(f)
	case record != nil && interrupted && p.Overwrite != Never:
		if step, guessed := guessOverRecord(f, p, record); guessed {
			return step
		}
	case f.Tries.Refused:
	case record != nil:
		return decideOverRecord(f, p)
	default:
		return create(f, p)
	}
	return decideAfterRefusal(f, p)
}

// guessOverRecord is for a record that may be a write behind. The key is this job's unless the server says otherwise.
func guessOverRecord(f *Facts, p *Policy, record *entry.Record) (step Step, guessed bool) {
	etag, guessed := nextGuess(f, append([]string{record.DestETag}, f.Evidence.Intent.Marks...))
	if !guessed {
		return Step{}, false
	}
	step = replace(f, p, ReasonChanged, etag, nil)
	if !f.Tries.IfMatchDenied && p.Overwrite != Always {
		step.Condition = store.Condition{IfETag: etag}
	}
	return step, true
}

// decideAfterRefusal is for a key that holds an object other than the one expected.
// It is replaced only if the server finds that it has the ETag of an interrupted write.
func decideAfterRefusal(f *Facts, p *Policy) Step {
	switch p.Overwrite {
	case Never:
		return Step{Action: Keep, Reason: ReasonNever}
	case Newer:
		return Step{Action: Keep, Reason: ReasonNotNewer}
	case Safe, Always, Exact:
	}
	if f.Evidence.Intent == nil || f.Tries.IfMatchDenied {
		return unseenConflict(f)
	}
	etag, guessed := nextGuess(f, f.Evidence.Intent.Marks)
	if !guessed {
		return unseenConflict(f)
	}
	step := write(f, p, ReasonInterrupted, etag, nil)
	step.Condition = store.Condition{IfETag: etag, Strict: true}
	return step
}

func nextGuess(f *Facts, etags []string) (etag string, found bool) {
	i := slices.IndexFunc(etags, func(etag string) bool { return !slices.Contains(f.Tries.Refuted, etag) })
	if i < 0 {
		return "", false
	}
	return etags[i], true
}
