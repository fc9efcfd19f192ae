package reconcile

import (
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// No directory, and few servers, can hold a file and a folder of one name. MinIO takes both and lists only
// the file, and SeaweedFS drops the file. So nothing is written until the other has made way.

// decideObstacles decides nothing once the key is free of them.
func decideObstacles(f *Facts, p *Policy, now time.Time) (step Step, decided bool) {
	for i := range f.Obstacles {
		step, decided = decideObstacle(f, p, &f.Obstacles[i], now)
		if decided {
			step.Obstacle = i
			return step, true
		}
	}
	return Step{}, false
}

func decideObstacle(f *Facts, p *Policy, o *Obstacle, now time.Time) (step Step, decided bool) {
	switch {
	case f.Destination.FlatKeys && p.Catalog:
		return Step{}, false // both can stay, and a restore knows which is live
	case o.InSource == entry.Unknown:
		return Step{Action: NeedObstacleSource}, true
	case o.InSource == entry.Yes && f.Destination.NestsKeys:
		return decideLiveObstacle(o)
	case o.InSource == entry.Yes:
		return Step{}, false // a source bucket can have both, and then neither is to move
	case o.Recorded && o.Request.Made.IsZero() && mayMove(f, p):
		return Step{Action: RequestWay}, true
	case o.Request.Unfinished:
		return waitForWay(o.Request, now), true
	case f.Destination.FlatKeys:
		return Step{}, false // whatever has not moved can stay
	case o.Look == NotLooked && o.Path.IsDir():
		return Step{Action: ClearFolder}, true
	case o.Look == NotLooked:
		return Step{Action: NeedObstacleHead}, true
	case o.Look == Missing:
		return Step{}, false
	case o.Recorded:
		return blockedBy(o, f, p), true
	}
	// A directory refuses the write by itself, and credentials that may not look can only try it.
	isHarmless := f.Destination.Hierarchical || o.Look == Denied || standsForFolder(o.Head) && !f.Destination.NestsKeys
	if isHarmless {
		return Step{}, false
	}
	return blockedBy(o, f, p), true
}

// decideLiveObstacle is for a source that has both, and a server that would hide one. The folder wins, unless the file is stored already.
func decideLiveObstacle(o *Obstacle) (step Step, decided bool) {
	switch {
	case o.Path.IsDir():
	case o.Look == NotLooked:
		return Step{Action: NeedObstacleHead}, true
	case o.Look != Found:
		return Step{}, false
	}
	return blockedByLive(o), true
}

// mayMove reports whether the policy lets anything at the destination make way for this path.
func mayMove(f *Facts, p *Policy) bool { return p.Overwrite != Never && p.reversalOf(f) == nil }

// standsForFolder is true of the markers of tools that, like s3fs of old, put no slash at the end. The head may be nil.
func standsForFolder(head *store.Head) bool {
	return head != nil && head.Size <= 0 && head.Meta.SaysFolder()
}

// A path that waits for others to make way looks again ever more rarely, within these bounds.
const (
	shortestWayDelay = 50 * time.Millisecond
	longestWayDelay  = 10 * time.Second
)

func waitForWay(request RequestFacts, now time.Time) Step {
	delay := min(max(now.Sub(request.Made)/4, shortestWayDelay), longestWayDelay)
	return Step{Action: Wait, Reason: ReasonObstacle, Until: now.Add(delay)}
}

// decideFolderInTheWay lets a folder go last. Its mode may be all that protects what is left in it.
func decideFolderInTheWay(f *Facts, p *Policy, now time.Time) (step Step, decided bool) {
	switch {
	case f.Deletion.Contents.Unfinished:
		return waitForWay(f.Deletion.Contents, now), true
	case f.Deletion.HasContents:
		return retain(p), true
	}
	return Step{}, false
}
