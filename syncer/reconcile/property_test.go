package reconcile

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"sync-agent/state/entry"
)

func pick[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

func sometimes(dice *rand.Rand) bool { return dice.IntN(5) == 0 }

// randomVersion draws from few bytes and times, so that they often coincide.
func randomVersion(dice *rand.Rand) version {
	v := file(pick(dice, "aaa", "bbb", "ccc", "longer"), pick[int64](dice, 100, 200, 300))
	if sometimes(dice) {
		v.mode = entry.ModeFile | 0o600
	}
	return v
}

func randomPolicy(dice *rand.Rand) Policy {
	policy := Policy{Overwrite: pick(dice, Safe, Safe, Safe, Always, Newer, Never), Mirror: dice.IntN(2) == 0, Resend: sometimes(dice)}
	if sometimes(dice) {
		policy.Reversals = reversed.Reversals
	}
	policy.Repair = policy.Resend && !policy.Mirror && sometimes(dice)
	return policy
}

// randomWorld lets a job record an object, and then lets anything happen to it.
func randomWorld(dice *rand.Rand) *world {
	w := &world{
		traits:   pick(dice, bucket, bucket, directory),
		policy:   randomPolicy(dice),
		presence: pick(dice, Present, Present, Present, Left, Retyped, InTheWay),
		source:   randomVersion(dice),
		listed:   dice.IntN(2) == 0,
		released: dice.IntN(2) == 0,
	}
	if w.traits.Hierarchical && sometimes(dice) {
		w.source = symlink
	}
	if dice.IntN(4) > 0 {
		w.recorded = writtenBy(pick(dice, thisJob, thisJob, otherJob, ""), randomVersion(dice))
		w.object = new(*w.recorded)
		w.recheck = pick(dice, entry.NoRecheck, entry.NoRecheck, entry.RecheckSource, entry.RecheckObject)
	}
	switch dice.IntN(8) {
	case 0:
		w.object = nil
	case 1:
		w.object = foreign(randomVersion(dice))
	case 2:
		w.object = theirs(randomVersion(dice))
	case 3:
		if w.object != nil {
			w.object.edit()
		}
	case 4:
		w.interrupted = new(file("cut short", 150))
		if dice.IntN(2) == 0 {
			w.object = ours(*w.interrupted)
		}
	}
	return w
}

// isOwnVersion reports whether the object is a version of the source's file that this job has stored or adopted.
func (w *world) isOwnVersion(o *object) bool {
	isRecorded := w.recorded != nil && w.recorded.content() == o.content()
	switch {
	case o.altered != "":
		return false
	case w.traits.KeepsMetadata && o.writer == otherJob:
		// Another job may write the very bytes of the record anew, which no ETag shows.
		return isRecorded && w.recorded.writer != otherJob
	case w.traits.KeepsMetadata:
		return isRecorded || o.writer == thisJob
	}
	return isRecorded || w.interrupted != nil && o.version == *w.interrupted
}

// mayDestroy is the promise, written without regard to how Decide keeps it.
func (w *world) mayDestroy(o *object) bool {
	p := &w.policy
	lostItsName := w.presence == Retyped || w.presence == InTheWay
	changesType := lostItsName || w.presence == Present && o.mode&entry.ModeType != w.source.mode&entry.ModeType
	switch {
	case w.presence == Present && o.content() == w.source.bytes:
		return true // the bytes stay
	case p.Overwrite == Safe && p.Reversals != nil:
		return false
	case changesType:
		return false
	case w.presence == Left:
		return p.Mirror && w.released && w.isOwnVersion(o)
	}
	switch p.Overwrite {
	case Always:
		return true
	case Never:
		return false
	case Newer:
		return o.modified <= w.source.modified || w.isOwnVersion(o)
	case Safe:
	}
	if w.isOwnVersion(o) {
		return true
	}
	if w.traits.KeepsMetadata && o.writer == otherJob {
		return false
	}
	changedSinceWritten := o.altered != "" && o.writer != "" || w.recorded != nil && !w.traits.KeepsMetadata
	return p.Repair || !changedSinceWritten && o.modified <= w.source.modified
}

func (w *world) String() string {
	return fmt.Sprintf("%+v\nobject %+v\nrecorded %+v\ninterrupted %+v", *w, w.object, w.recorded, w.interrupted)
}

// eachWorld follows Decide through many worlds. It gives each as it was before.
func eachWorld(t *testing.T, check func(before *world, after *object, h history)) {
	t.Helper()
	dice := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		w := randomWorld(dice)
		before := *w
		h, err := w.follow()
		if err != nil {
			t.Fatalf("%v in\n%s", err, &before)
		}
		check(&before, w.object, h)
	}
}

func TestNoStepDestroysBytesUnlessThePolicyAskedForJustThat(t *testing.T) {
	destroyed := 0
	eachWorld(t, func(w *world, _ *object, h history) {
		if h.destroyed == nil {
			return
		}
		destroyed++
		if !w.mayDestroy(h.destroyed) {
			t.Fatalf("%v destroys the object in\n%s", h.steps, w)
		}
	})
	if destroyed < 10_000 {
		t.Errorf("only %d worlds had anything destroyed", destroyed)
	}
}

func TestWhatIsCalledStoredIsThere(t *testing.T) {
	eachWorld(t, func(w *world, after *object, h history) {
		action := h.last.Action
		looked := h.took(NeedHead) // without a look, the record is taken on trust until the next audit
		claimsStored := action == Upload || action == Adopt || action == Acknowledge || action == Skip && looked
		if claimsStored && (after == nil || after.content() != w.source.bytes) {
			t.Fatalf("%v leaves %+v in\n%s", h.steps, after, w)
		}
	})
}

func TestAJobNeverConflictsWithItsOwnWork(t *testing.T) {
	eachWorld(t, func(w *world, _ *object, h history) {
		untouched := w.object == nil || w.object.writer == thisJob && w.isOwnVersion(w.object)
		if h.last.Action == Conflict && untouched && w.policy.Reversals == nil {
			t.Fatalf("%v (%s) in\n%s", h.steps, h.last.Reason, w)
		}
	})
}

func TestAWriteOverAnObjectIsConditional(t *testing.T) {
	eachWorld(t, func(w *world, _ *object, h history) {
		if h.last.Action == Upload && w.policy.Overwrite != Always && !h.last.Condition.IsSet() {
			t.Fatalf("%v has no condition in\n%s", h.steps, w)
		}
	})
}
