package reconcile

import (
	"testing"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/identity"
)

func TestTheBrakeStandsOnlyBeforeOtherBytesForAnOldFile(t *testing.T) {
	monthOld := now.Add(-30 * 24 * time.Hour).Unix()
	stored := file("old", monthOld)
	rewritten := file("new", now.Unix())
	at := func(stage entry.OverwriteStage, v version) func(*Facts, *Policy) {
		return func(f *Facts, _ *Policy) { f.Brake.Overwrite = entry.Overwrite{Stage: stage, Version: new(v.entry())} }
	}
	admitted := func(answer entry.Answer) func(*Facts, *Policy) {
		return func(f *Facts, _ *Policy) { f.Brake.Admitted = answer }
	}
	withoutDigests := func(likeObject identity.Likeness) func(*Facts, *Policy) {
		return func(f *Facts, _ *Policy) {
			f.Bytes.SourceAndRecord = identity.Unproven
			f.Bytes.SourceAndObject = likeObject
			f.Object = ObjectFacts{Look: Found, Head: ours(stored).head(bucket)}
		}
	}
	asItIs := func(*Facts, *Policy) {}

	for _, test := range []struct {
		name           string
		stored, source version
		given          func(*Facts, *Policy)
		want           Action
		stage          entry.OverwriteStage
	}{
		{"other bytes", stored, rewritten, asItIs, NeedAdmission, entry.NoOverwrite},
		{"with the old time put back", stored, file("new", monthOld), asItIs, NeedAdmission, entry.NoOverwrite},
		{"emptied", stored, rewritten, func(f *Facts, _ *Policy) { f.Source.Entry.Size = 0 }, NeedAdmission, entry.NoOverwrite},
		{"admitted", stored, rewritten, admitted(entry.Yes), Upload, entry.OverwriteReleased},
		{"not admitted", stored, rewritten, admitted(entry.No), Wait, entry.OverwriteWaiting},

		{"touched", stored, file("old", now.Unix()), asItIs, Upload, entry.NoOverwrite},
		{"another mode", stored, stored.withMode(entry.ModeFile | 0o600), asItIs, Upload, entry.NoOverwrite},
		{"a recent file", file("old", now.Add(-6*24*time.Hour).Unix()), rewritten, asItIs, Upload, entry.NoOverwrite},
		{"no bytes to lose", stored, rewritten, func(f *Facts, _ *Policy) { f.Evidence.Record.Size = 0 }, Upload, entry.NoOverwrite},
		{"its object is gone", stored, rewritten, func(f *Facts, _ *Policy) { f.Object.Look = Missing }, Upload, entry.NoOverwrite},

		{"released", stored, rewritten, at(entry.OverwriteReleased, rewritten), Upload, entry.OverwriteReleased},
		{"held", stored, rewritten, at(entry.OverwriteHeld, rewritten), Hold, entry.OverwriteHeld},
		{"held, and changed again", stored, file("more", now.Unix()), at(entry.OverwriteHeld, rewritten), Hold, entry.OverwriteHeld},
		{"held, and put back", stored, stored, at(entry.OverwriteHeld, rewritten), Skip, entry.NoOverwrite},
		{"confirmed", stored, rewritten, at(entry.OverwriteConfirmed, rewritten), Upload, entry.OverwriteConfirmed},
		{"changed since it was confirmed", stored, file("more", now.Unix()), at(entry.OverwriteConfirmed, rewritten), NeedAdmission, entry.NoOverwrite},

		{"no digests, and not compared", stored, rewritten, withoutDigests(identity.NotCompared), NeedCompare, entry.NoOverwrite},
		{"no digests, and like the object", stored, rewritten, withoutDigests(identity.Identical), Upload, entry.NoOverwrite},
		{"no digests, and no telling", stored, rewritten, withoutDigests(identity.Unproven), NeedAdmission, entry.NoOverwrite},

		{"off", stored, rewritten, func(_ *Facts, p *Policy) { p.Brake = false }, Upload, entry.NoOverwrite},
		{"overwrite: always", stored, rewritten, func(_ *Facts, p *Policy) { p.Overwrite = Always }, Upload, entry.NoOverwrite},
		{"overwrite: newer", stored, rewritten, func(_ *Facts, p *Policy) { p.Overwrite = Newer }, NeedAdmission, entry.NoOverwrite},
		{"a repair", stored, rewritten, func(_ *Facts, p *Policy) { p.Repair = true }, Upload, entry.NoOverwrite},
		{"a restore", stored, rewritten, func(f *Facts, _ *Policy) { f.Source.Remote = true }, Upload, entry.NoOverwrite},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := world{traits: bucket, source: test.source, object: ours(test.stored), recorded: ours(test.stored)}
			w.policy = Policy{Overwrite: Safe, Brake: true}
			f := w.facts()
			f.Key = KeyFacts{Use: KeyClaimed, Name: entry.Key(thePath)}
			test.given(f, &w.policy)
			step := Decide(f, &w.policy, now)
			for step.Action == NeedHash || step.Action == NeedHead || step.Action == NeedOriginal {
				w.take(f, &history{last: step})
				step = Decide(f, &w.policy, now)
			}
			if step.Action != test.want || step.Overwrite != test.stage {
				t.Errorf("the step is %s at stage %d, want %s at stage %d", step.Action, step.Overwrite, test.want, test.stage)
			}
		})
	}
}
