package reconcile

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/store"
	"sync-agent/syncer/transfer"
)

// observeSource gathers what it takes to tell whether the path may be sent yet.
func (u *update) observeSource() {
	task := u.task
	source := &u.facts.Source
	source.Entry = u.content.Entry
	source.Remote = u.content.Remote()
	source.IsObject = u.content.Origin != nil
	source.WaitingSince = task.Since
	source.Attempts = task.Attempts
	u.facts.Brake.Overwrite = task.Overwrite
	source.Urgency = task.Urgency
	if task.Record.HasObject() {
		u.facts.Evidence.Record = task.Record
	}
}

// observeKey names the path's key, and gathers all that is known of it without a request.
func (u *update) observeKey(ctx context.Context) error {
	key, err := u.nameKey()
	if errors.Is(err, store.ErrNoObject) {
		u.facts.Key.Use = KeyNotNeeded
		return nil
	}
	if err != nil {
		return err
	}
	justListed := u.task.Origin.JustListed && !u.r.Denials.Has(events.ListDestination)
	u.facts.Key = KeyFacts{Use: KeyUnclaimed, Name: key, JustListed: justListed}
	if err := u.recall(key); err != nil {
		return err
	}
	if u.content.Kind == entry.ImpliedDir {
		if !u.needsMarker() {
			u.facts.Key = KeyFacts{Use: KeyNotNeeded}
			return nil
		}
		u.content.Kind = entry.Dir
	}
	u.result.Key = key
	if err := u.clearUp(ctx); err != nil {
		return err
	}
	if err := u.findObstacles(ctx); err != nil {
		return err
	}
	return u.prepareWrite(ctx)
}

// nameKey fails with store.ErrNoObject for a folder that can have no marker.
func (u *update) nameKey() (entry.Key, error) {
	content := u.content
	key, err := u.r.Destination.Key(&content.Entry, content.Meta)
	most := u.r.Destination.Limits().MaxObjectSize
	switch {
	case errors.Is(err, store.ErrNoObject) && content.Size > 0:
		return "", entry.Refusal("the object that is named like the source's prefix holds data, and would have an empty key",
			"give the destination a prefix")
	case content.Kind == entry.ImpliedDir && (err != nil || key.Reserved()):
		return "", store.ErrNoObject // its files will say what is wrong with their keys
	case err != nil:
		return "", err
	case key.Reserved() && !u.r.Source.Traits().KeepsMetadata: // a copy of a bucket carries these along
		return "", entry.Refusal("the destination keeps the agent's own objects under this name", "rename or exclude it")
	case content.Size > most:
		cause := fmt.Sprintf("it has %s, and the destination holds at most %s", humanize.IBytes(uint64(content.Size)), humanize.IBytes(uint64(most)))
		return "", entry.Refusal(cause, "split or exclude it")
	}
	return key, nil
}

// recall keeps, of the job's memory of the path, what concerns this key.
func (u *update) recall(key entry.Key) (err error) {
	evidence := &u.facts.Evidence
	u.former = evidence.Record
	if evidence.Record != nil && evidence.Record.Key != key {
		evidence.Record = nil
	}
	if intent := u.task.Intent; intent != nil && intent.Key == key {
		evidence.Intent = intent
	}
	evidence.Disputed, err = u.r.Index.Disputed(key)
	if err != nil {
		return err
	}
	evidence.Upload, err = u.r.Mover.Checkpoint(u.task.Path)
	if err != nil || evidence.Record != nil {
		return err
	}
	u.facts.Listed, err = u.r.Index.Unrecorded(key)
	return err
}

// needsMarker is for a folder whose attributes follow from its parent's.
func (u *update) needsMarker() bool {
	f := &u.facts
	mayHaveOne := u.former != nil || f.Listed != nil || f.Evidence.Intent != nil // a marker that is there must stay true
	if mayHaveOne || f.Destination.Hierarchical {
		return true
	}
	// The top of a bucket can have no marker to inherit an owner from.
	dir := &u.content.Entry
	atTop := dir.Path != entry.Root && dir.Path.Parent() == entry.Root
	if !atTop || dir.UID == 0 && dir.GID == 0 && dir.Xattrs == "" {
		return false
	}
	_, err := u.r.Destination.Key(&entry.Entry{Path: entry.Root, Kind: entry.Dir}, nil)
	return errors.Is(err, store.ErrNoObject)
}

// prepareWrite settles which version is sent, and the metadata that it gets.
func (u *update) prepareWrite(ctx context.Context) error {
	content := u.content
	u.flight = u.r.Tracker.Begin(content.Path, u.result.Key, content.Size)
	input := transfer.NewInput(content, time.Now())
	if u.isBusy() {
		if err := input.Pin(ctx, u.task.Busy.MustLast); err != nil {
			return err
		}
	}
	u.write = transfer.Write{
		Input:      input,
		Target:     store.Target{Key: u.result.Key, Path: content.Path, Meta: u.metadata()},
		Checkpoint: u.facts.Evidence.Upload,
		Announce:   u.announce,
		Progress:   u.advance,
	}

	source := &u.facts.Source
	source.Entry = content.Entry
	source.Meta = u.write.Target.Meta
	source.InParts = u.r.Mover.PartSize(content) > 0
	source.Modified = content.ModTime.Std()
	if content.Remote() {
		u.facts.Evidence.SourceWriter = content.Meta.LastWriter()
		if stated, ok := source.Meta.ModTime(); ok {
			source.Modified = stated.Std()
		}
	}
	return nil
}

// isBusy is also true of a file whose turn has come though it is not quiet yet.
func (u *update) isBusy() bool {
	quiet := u.r.Policy.quietNeeded(&u.facts)
	neverQuiet := quiet > 0 && time.Since(u.content.ChangeTime.Std()) < quiet
	return u.content.File != nil && (u.task.Busy.Seen || neverQuiet)
}

func (u *update) metadata() store.Meta {
	limit := u.r.Destination.Limits().MetadataBytes
	given := u.r.Policy.Headers.For(&u.content.Entry)
	meta := store.MetaOf(u.content, given.Leaves(limit)).KeptBy(u.facts.Destination)
	meta.Give(given)
	id := string(u.r.Job.Identity.ID)
	if !u.content.Remote() {
		meta.User[store.MetaWriter] = id
	} else if meta.Fits(limit) {
		meta.User[store.MetaCopier] = id
	}
	if record := u.task.Record; record != nil && isBack(record, &u.r.Policy) {
		// It is after the departure, also if the clock has been set back.
		meta.User[store.MetaReturned] = strconv.FormatInt(max(time.Now().UnixNano(), record.Gone.UnixNano()+1), 10)
	}
	return meta
}

func (u *update) look(ctx context.Context) error {
	u.facts.Bytes = ByteFacts{SourceAndRecord: u.facts.Bytes.SourceAndRecord}
	if err := u.r.look(ctx, &u.facts); err != nil {
		return err
	}
	if err := u.suspectFolder(); err != nil {
		return err
	}
	// An object that neither the record nor the listing has at this key may be another key's.
	record := u.facts.Evidence.Record
	unexpected := u.facts.Listed == nil && (record == nil || record.Recheck == entry.RecheckObject)
	if unexpected && !u.facts.Tries.MayHaveLanded {
		return u.r.learnFolding(ctx, &u.facts)
	}
	return nil
}

// askForAdmission asks only for a suspect. The guard has counted no other.
func (u *update) askForAdmission() (err error) {
	var admitted bool
	if u.task.Overwrite.Stage == entry.OverwriteSuspected {
		admitted, err = u.r.Brake.Admits(u.content.ChangeTime.Std(), u.task.Since)
	}
	u.facts.Brake.Admitted = entry.AnswerOf(admitted)
	return err
}
