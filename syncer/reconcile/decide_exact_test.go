package reconcile

import "testing"

func TestAnExactRestoreDestroysOnlyWhatWasShownAndIsBackedUp(t *testing.T) {
	exact := Policy{Overwrite: Exact}
	differing := func(backup Backup) world {
		return world{traits: directory, policy: exact, source: old, object: foreign(later), listed: true, backup: backup}
	}
	extra := func(at *object, backup Backup) world {
		return world{traits: directory, policy: exact, presence: Left, object: at, recorded: foreign(later), backup: backup}
	}
	check(t, []decision{
		{"a newer file that is backed up", differing(BackedUp), []Action{NeedHead, NeedCompare, NeedBackup, Upload}, "other bytes"},
		{"one that is not", differing(NoBackup), []Action{NeedHead, NeedCompare, NeedBackup, SetAside, Upload}, ""},
		{"one that was not shown", differing(NotAsShown), []Action{NeedHead, NeedCompare, NeedBackup, Conflict}, "since the counts"},
		{"an extra that is backed up", extra(foreign(later), BackedUp), []Action{NeedHead, NeedBackup, Delete}, "does not have it"},
		{"an extra that is not", extra(foreign(later), NoBackup), []Action{NeedHead, NeedBackup, SetAside}, "no lasting copy"},
		{"an extra that was not shown", extra(foreign(later), NotAsShown), []Action{NeedHead, NeedBackup, Conflict}, "since the counts"},
		{"an extra that has gone", extra(nil, BackedUp), []Action{NeedHead, Forget}, ""},
	})
}
