package reconcile

// An exact restore replaces and removes whatever differs from the tree, newer or not. It destroys a file only if
// that is as the user was shown it, and the bucket keeps its bytes as a version. Any other is set aside.

// decideDisplacement decides nothing for a file whose bytes may be destroyed.
func decideDisplacement(f *Facts) (step Step, decided bool) {
	switch f.Object.Backup {
	case BackupUnknown:
		return Step{Action: NeedBackup}, true
	case NotAsShown:
		return conflict("it has changed since the counts were shown", "keep users out, and run it again"), true
	case NoBackup:
		return Step{Action: SetAside, Reason: ReasonNoBackup}, true
	case BackedUp:
	}
	return Step{}, false
}

// decideExtra is for a file or folder that the tree does not have. A folder goes only if it is empty.
func decideExtra(f *Facts) Step {
	switch f.Object.Look {
	case NotLooked:
		return Step{Action: NeedHead}
	case Missing, Denied:
		return Step{Action: Forget, Reason: ReasonObjectMissing}
	case Found:
	}
	if !f.Source.Entry.Path.IsDir() {
		if step, decided := decideDisplacement(f); decided {
			return step
		}
	}
	return Step{Action: Delete, Reason: ReasonNotInTree}
}
