package reconcile

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"sync-agent/state/entry"
	"sync-agent/watcher/filter"
)

var (
	old     = file("old", 100)
	edited  = file("new", 200)
	later   = file("zzz", 300)
	symlink = file("elsewhere", 200).withMode(entry.ModeLink | 0o777)

	safe     = Policy{Overwrite: Safe}
	mirror   = Policy{Overwrite: Safe, Mirror: true}
	reversed = Policy{Overwrite: Safe, Mirror: true, Reversals: []Reversal{{Job: "the job \"forward\"", Dir: "d/"}}}
)

func ours(v version) *object    { return writtenBy(thisJob, v) }
func theirs(v version) *object  { return writtenBy(otherJob, v) }
func foreign(v version) *object { return writtenBy("", v) }

type decision struct {
	name  string
	world world
	want  []Action
	says  string // in the last step's reason
}

func check(t *testing.T, decisions []decision) {
	t.Helper()
	for _, d := range decisions {
		t.Run(d.name, func(t *testing.T) {
			if !d.world.traits.Hierarchical {
				d.world.traits = bucket
			}
			if d.world.policy.Overwrite == "" {
				d.world.policy = safe
			}
			h, err := d.world.follow()
			if err != nil || !slices.Equal(h.steps, d.want) || !strings.Contains(string(h.last.Reason), d.says) {
				t.Fatalf("the steps are %v (%s; %v), want %v (%s)", h.steps, h.last.Reason, err, d.want, d.says)
			}
			if h.last.Action == Conflict && entry.CureOf(h.last.Err) == "" {
				t.Errorf("the conflict %q has no cure", h.last.Err)
			}
		})
	}
}

func TestOwnObjectsAreWrittenWithoutALook(t *testing.T) {
	check(t, []decision{
		{"a new file", world{source: old}, []Action{Upload}, "does not have it"},
		{"unchanged", world{source: old, object: ours(old), recorded: ours(old)}, []Action{Skip}, "recorded"},
		{"edited", world{source: edited, object: ours(old), recorded: ours(old)}, []Action{Upload}, "has changed"},
		{
			"edited with its mtime put back",
			world{source: file("new", 100), object: ours(old), recorded: ours(old)},
			[]Action{NeedHash, Upload}, "has changed",
		},
		{
			"read too soon after a write",
			world{source: old, object: ours(old), recorded: ours(old), recheck: entry.RecheckSource},
			[]Action{NeedHash, Skip}, "were sent",
		},
		{
			"sent again on request",
			world{policy: Policy{Overwrite: Safe, Resend: true}, source: old, object: ours(old), recorded: ours(old)},
			[]Action{Upload}, "",
		},
		{"its object is gone", world{source: edited, recorded: ours(old)}, []Action{Upload, NeedHead, Upload}, "does not have it"},
	})
}

func TestWhatIsFoundAtAKey(t *testing.T) {
	private := old.withMode(entry.ModeFile | 0o600)
	compared := func(last Action) []Action { return []Action{NeedHead, NeedCompare, last} }
	afterRefusal := func(last Action) []Action { return append([]Action{Upload}, compared(last)...) }
	check(t, []decision{
		{"the same bytes", world{source: old, object: foreign(old), listed: true}, compared(Adopt), ""},
		{"the same bytes with an old mode", world{source: private, object: ours(old), listed: true}, compared(Upload), "attributes"},
		{"a tool's older object", world{source: edited, object: foreign(old), listed: true}, compared(Upload), "other bytes"},
		{"a tool's newer object", world{source: edited, object: foreign(later), listed: true}, compared(Conflict), "newer object"},
		{"one that no listing has shown", world{source: edited, object: foreign(later)}, afterRefusal(Conflict), "newer object"},
		{"this job's, with the state lost", world{source: old, object: ours(later), listed: true}, compared(Upload), ""},

		{"another job's older bytes", world{source: edited, object: theirs(old), listed: true}, compared(Conflict), "other-job"},
		{"another job's same bytes", world{source: file("old", 200), object: theirs(old), listed: true}, compared(Adopt), ""},
		{"another job's, with another mode", world{source: private, object: theirs(old), listed: true}, compared(Conflict), "mode"},
		{"another job's, once adopted", world{source: edited, object: theirs(old), recorded: theirs(old)}, compared(Conflict), "other-job"},

		{
			"an edit under this job's metadata",
			world{source: later, object: ours(old).edit(), recorded: ours(old)},
			afterRefusal(Conflict), "someone has changed",
		},
		{
			"the same, with the state lost",
			world{source: later, object: ours(old).edit(), listed: true},
			compared(Conflict), "someone has changed",
		},
		{
			"a write that a kill kept from being recorded",
			world{source: later, object: ours(edited), recorded: ours(old), interrupted: &edited},
			compared(Upload), "",
		},
		{
			"an edit in a directory, whatever its time",
			world{traits: directory, source: later, object: ours(old).edit(), recorded: ours(old)},
			[]Action{Upload, NeedHead, NeedCompare, NeedObjectHash, Conflict}, "someone has changed",
		},
		{
			"a chown in a directory",
			world{traits: directory, source: later, object: &object{version: old, touched: 1}, recorded: ours(old)},
			[]Action{Upload, NeedHead, NeedCompare, NeedObjectHash, Upload}, "",
		},
		{"a key that another path holds", world{source: old, keyUse: KeyTaken, holders: []entry.Record{{}}}, []Action{Conflict}, "is also that of"},
		{"a key that another path is writing", world{source: old, keyUse: KeyBusy}, []Action{Wait}, ""},
	})
}

func TestTheOverwritePolicies(t *testing.T) {
	always := Policy{Overwrite: Always}
	newer := Policy{Overwrite: Newer}
	never := Policy{Overwrite: Never}
	repair := Policy{Overwrite: Safe, Repair: true, Resend: true}
	compared := func(last Action) []Action { return []Action{NeedHead, NeedCompare, last} }
	check(t, []decision{
		{"always, over another job's", world{policy: always, source: old, object: theirs(later), listed: true}, compared(Upload), ""},
		{"newer, over an older one", world{policy: newer, source: edited, object: theirs(old), listed: true}, compared(Upload), ""},
		{"newer, under a newer one", world{policy: newer, source: old, object: foreign(later), listed: true}, compared(Keep), "newer"},
		{"newer, under its own", world{policy: newer, source: old, object: ours(later), recorded: ours(later)}, []Action{Keep}, "newer"},
		{"never, over its own", world{policy: never, source: edited, object: ours(old), recorded: ours(old)}, []Action{Keep}, "never"},
		{"a repair of damage", world{policy: repair, source: old, object: foreign(later), recorded: ours(old)}, compared(Upload), ""},
		{"a repair of another job's", world{policy: repair, source: old, object: theirs(later)}, compared(Conflict), "other-job"},
	})
}

func TestAJobThatRunsBackwardsOnlyAdds(t *testing.T) {
	backwards := func(w world) world {
		w.traits = directory
		w.policy = reversed
		w.listed = true
		return w
	}
	compared := func(last Action) []Action { return []Action{NeedHead, NeedCompare, last} }
	private := old.withMode(entry.ModeFile | 0o600)
	check(t, []decision{
		{"a missing file", backwards(world{source: old}), []Action{Upload}, ""},
		{"an edit with an old mtime", backwards(world{source: edited, object: foreign(old)}), compared(Conflict), "reverse of"},
		{"a chmod", backwards(world{source: old, object: foreign(private)}), compared(Keep), "reverse of"},
		{"a file that it has added", backwards(world{source: edited, object: ours(old), recorded: ours(old)}), compared(Conflict), ""},
		{"a deletion", backwards(world{presence: Left, object: ours(old), recorded: ours(old), released: true}), []Action{Forget}, ""},
	})
}

func TestCredentialsThatMayNotLook(t *testing.T) {
	check(t, []decision{
		{
			"an unknown object",
			world{mayNotSee: true, source: later, object: foreign(old)},
			[]Action{Upload, NeedHead, Conflict}, "may not look",
		},
		{
			"their own interrupted write",
			world{mayNotSee: true, source: later, object: ours(edited), interrupted: &edited},
			[]Action{NeedHead, Upload, NeedHead, Upload}, "cut short",
		},
		{
			"someone's object, after an interrupted write",
			world{mayNotSee: true, source: later, object: foreign(old), interrupted: &edited},
			[]Action{NeedHead, Upload, NeedHead, Upload, NeedHead, Conflict}, "may not look",
		},
		{
			"a record that is a write behind",
			world{mayNotSee: true, source: later, object: ours(edited), recorded: ours(old), interrupted: &edited},
			[]Action{NeedHead, Upload, NeedHead, Upload}, "",
		},
	})
}

func TestWhatBecomesOfAnObjectThatIsNotNeeded(t *testing.T) {
	left := func(policy Policy, at, recorded *object) world {
		return world{policy: policy, presence: Left, object: at, recorded: recorded, released: true}
	}
	retyped := func(policy Policy) world {
		return world{policy: policy, presence: Retyped, object: ours(old), recorded: ours(old)}
	}
	disputed := world{policy: safe, source: later, object: foreign(old), disputed: true}
	shared := func(at, others *object, othersGone time.Time) world {
		w := left(mirror, at, ours(old))
		w.keyUse = KeyTaken
		head := others.head(bucket)
		w.holders = []entry.Record{{Entry: entry.Entry{Path: "other", Size: head.Size}, DestETag: head.ETag, Gone: othersGone}}
		return w
	}
	var live time.Time
	longGone := time.Unix(0, 1)
	check(t, []decision{
		{"keep", left(safe, ours(old), ours(old)), []Action{Retain}, "deletes: keep"},
		{"mirror", left(mirror, ours(old), ours(old)), []Action{NeedHead, Delete}, ""},
		{"not released yet", world{policy: mirror, presence: Left, object: ours(old), recorded: ours(old)}, []Action{Retain}, "to be deleted"},
		{"gone already", left(mirror, nil, ours(old)), []Action{NeedHead, Forget}, ""},
		{"replaced", left(mirror, foreign(later), ours(old)), []Action{NeedHead, Forget}, "replaced"},
		{"replaced under its metadata", left(mirror, ours(old).edit(), ours(old)), []Action{NeedHead, Forget}, "replaced"},
		{"another job's", left(mirror, theirs(old), theirs(old)), []Action{NeedHead, Forget}, "another job"},
		{"its key is another path's now", shared(ours(old), ours(old), live), []Action{NeedHead, Forget}, "another path"},
		{"another path has replaced it", shared(ours(later), ours(later), longGone), []Action{NeedHead, Forget}, "another path"},
		{"another record of its key is stale", shared(ours(old), ours(later), live), []Action{NeedHead, Delete}, ""},
		{"another record of it left earlier", shared(ours(old), ours(old), longGone), []Action{NeedHead, Delete}, ""},

		{"retyped under keep", retyped(safe), []Action{NeedHead, SetAside}, ""},
		{"retyped under mirror", retyped(mirror), []Action{NeedHead, SetAside}, ""},
		{"a conflict of old, though the file is newer now", disputed, []Action{NeedHead, NeedCompare, Conflict}, "someone has changed it"},
		{"retyped under never", retyped(Policy{Overwrite: Never}), []Action{Retain}, ""},
		{"stored under a new key", world{presence: Rekeyed, object: ours(old), recorded: ours(old)}, []Action{NeedHead, Delete}, ""},
		{
			"a link takes a file's place in a directory",
			world{traits: directory, source: symlink, object: ours(old), recorded: ours(old)},
			[]Action{NeedHead, SetAside, Upload}, "",
		},
	})
}

func TestWhenAFileMayGo(t *testing.T) {
	policy := Policy{Overwrite: Safe, Settle: time.Second, MaxLag: 15 * time.Minute}
	aged := Policy{Overwrite: Safe, MinAge: filter.MinAge(time.Hour)}
	for name, test := range map[string]struct {
		policy          Policy
		written, queued time.Duration // ago
		attempts        int
		wantWait        time.Duration
	}{
		"quiet":                     {policy: policy, written: time.Second},
		"just written":              {policy: policy, wantWait: time.Second},
		"never quiet":               {policy: policy, queued: 10 * time.Second},
		"never quiet, tried before": {policy: policy, queued: 10 * time.Second, attempts: 1, wantWait: time.Second},
		"dated far ahead":           {policy: policy, written: -time.Hour},
		"too young":                 {policy: aged, written: time.Minute, wantWait: 59 * time.Minute},
	} {
		written := entry.TimeOf(now.Add(-test.written))
		facts := &Facts{Source: SourceFacts{
			Entry:        entry.Entry{Path: thePath, ModTime: written, ChangeTime: written},
			WaitingSince: now.Add(-test.queued),
			Attempts:     test.attempts,
		}}
		step := Decide(facts, &test.policy, now)
		var wait time.Duration
		if step.Action == Wait {
			wait = step.Until.Sub(now)
		}
		if wait != test.wantWait {
			t.Errorf("%s: it waits %s, want %s", name, wait, test.wantWait)
		}
	}
}

func TestACureThatLosesAVersionSaysSo(t *testing.T) {
	head := theirs(old).head(bucket)
	for _, step := range []Step{
		newerConflict(now), alteredConflict(), otherJobConflict(head, "other bytes"), reverseConflict(&Reversal{}), unseenConflict(&Facts{}),
	} {
		cure := entry.CureOf(step.Err)
		if !errors.Is(step.Err, ErrConflict) || !strings.Contains(cure, "loses") && !strings.Contains(cure, "lost") {
			t.Errorf("%v has the cure %q", step.Err, cure)
		}
	}
}
