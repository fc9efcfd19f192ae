package reconcile

import (
	"context"
	"errors"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// This file carries out the steps of a path that has obstacles. Their own tasks move them: see requests.go.

func (u *update) takeObstacleStep(ctx context.Context, step Step) error {
	obstacle := &u.facts.Obstacles[step.Obstacle]
	switch step.Action {
	case NeedObstacleSource:
		return u.findInSource(ctx, obstacle)
	case RequestWay:
		return u.requestWay(obstacle)
	case ClearFolder:
		return u.clearFolder(ctx, obstacle)
	case NeedObstacleHead:
		return u.lookAtFile(ctx, obstacle)
	default:
		u.r.shared.requests.change(obstacle.Path, func(request *wayRequest) {
			if request.refused.IsZero() {
				request.refused = time.Now()
			}
		})
		return step.Err
	}
}

// findInSource takes a path that cannot be opened for one that is there.
func (u *update) findInSource(ctx context.Context, obstacle *Obstacle) error {
	r := u.r
	isTree := r.Source.Traits().Hierarchical
	var inSource bool
	var err error
	switch {
	case obstacle.Sample != "":
		err = r.probe(ctx, obstacle.Sample)
		inSource = !errors.Is(err, entry.ErrAbsent) && !errors.Is(err, entry.ErrExcluded)
	case !isTree:
		inSource, err = r.Source.HasFolder(ctx, obstacle.Path)
		inSource = inSource || err != nil
	}
	if err != nil && (ctx.Err() != nil || entry.ClassOf(err) == entry.ThisEndpoint) {
		return err
	}
	// A tree cannot have both, so the name has changed hands again since this path was opened.
	if inSource && isTree && r.HasLeft(ctx, u.task.Path) {
		return entry.ErrChanged
	}
	obstacle.InSource = entry.AnswerOf(inSource)
	return nil
}

func (u *update) requestWay(obstacle *Obstacle) error {
	r := u.r
	obstacle.Request = RequestFacts{Made: time.Now(), Unfinished: true}
	if !r.shared.requests.add(obstacle.Path, u.task.Path) {
		return nil
	}
	// The records of a folder go with its objects. This outlasts them, until a listing shows it to be empty.
	if obstacle.Path.IsDir() && !u.facts.Destination.Hierarchical {
		if err := r.Index.NoteUnrecorded(entry.Object{Key: obstacle.Key}); err != nil {
			return err
		}
	}
	mayMove := func(record *entry.Record) bool { return !isRetired(record) && r.Filter.Check(record.Path) == "" }
	if err := r.Index.QueueObstacle(obstacle.Path, mayMove); err != nil {
		return err
	}
	r.shared.requests.change(obstacle.Path, func(request *wayRequest) { request.queued = true })
	return nil
}

// clearFolder removes the folder if it holds nothing but folders, and so finds out whether it is still in the way.
func (u *update) clearFolder(ctx context.Context, folder *Obstacle) error {
	r := u.r
	allowed := mayMove(&u.facts, &r.Policy)
	spared := func(dir entry.Path) bool { return !allowed || r.leavesFolder(dir) }
	free, err := r.Destination.Clear(ctx, u.facts.Key.Name, spared)
	switch {
	case errors.Is(err, store.ErrDenied):
		folder.Look = Denied
	case err != nil:
		return err
	case free:
		folder.Look = Missing
		return r.Index.ForgetUnrecorded(folder.Key)
	default:
		folder.Look = Found
	}
	return nil
}

func (u *update) lookAtFile(ctx context.Context, file *Obstacle) error {
	facts := Facts{Key: KeyFacts{Name: file.Key}}
	if err := u.r.look(ctx, &facts); err != nil {
		return err
	}
	file.Look = facts.Object.Look
	file.Head = facts.Object.Head
	if file.Look == Missing {
		return u.r.Index.ForgetUnrecorded(file.Key)
	}
	return nil
}

// makeWay is remove for a path that has left the source, and that another has asked to make way.
func (r *Reconciler) makeWay(ctx context.Context, of removal, obstacle entry.Path) (step Step, err error) {
	path := of.record.Path
	if path.IsDir() {
		of.deletion.Contents, err = r.requestFacts(obstacle, path, path)
		if err != nil {
			return Step{}, err
		}
		of.deletion.HasContents, err = r.Index.HasContents(path)
		if err != nil {
			return Step{}, err
		}
	}
	of.presence = InTheWay
	of.onFailedMove = func(cause error) {
		r.shared.requests.change(obstacle, func(request *wayRequest) { request.failure = cause })
	}
	return r.remove(ctx, of)
}
