package catalog

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/store"
)

// maxUnstored is how many of those paths a header names.
const maxUnstored = 1000

// errCopyLost is for the state's own copy of a segment, which is not synced to the disk.
var errCopyLost = errors.New("the copy of a segment cannot be read")

func (k *Keeper) publish(ctx context.Context) error {
	err := k.publishChanges(ctx)
	if !errors.Is(err, errCopyLost) {
		return err
	}
	if err := k.State.DistrustCatalog(); err != nil {
		return err
	}
	return k.publishChanges(ctx)
}

func (k *Keeper) publishChanges(ctx context.Context) error {
	progress, at, err := k.progress()
	if err != nil {
		return err
	}
	if k.Settings.Off {
		return k.withdraw(ctx, at)
	}
	renamed := at.isOfAnotherID(k.job.ID)
	if renamed {
		at.Reviewed = at.Written // the log under the former ID is this state's own
	}
	if !progress.Whole || renamed {
		at.Chain = nil
		if err := k.State.JournalAll(at.packed()); err != nil {
			return err
		}
		return k.publishChanges(ctx)
	}
	claims, err := k.claims(&progress, &at)
	if err != nil {
		return err
	}
	if progress.LastRow == 0 && (at.head() == "" || sameClaims(&claims, &at.Claims)) {
		return nil
	}
	return k.append(ctx, at, claims, progress.LastRow)
}

// withdraw ends the log with a head that says nothing of any key.
func (k *Keeper) withdraw(ctx context.Context, at position) error {
	if at.head() == "" || at.Claims.Filters == nil {
		return nil
	}
	at.Chain = nil
	at.Reviewed = at.Written
	return k.append(ctx, at, Claims{Job: at.Claims.Job, Succeeds: at.Claims.Succeeds, Span: k.Settings.Span, Complete: true}, 0)
}

func (k *Keeper) claims(progress *state.Catalog, at *position) (claims Claims, err error) {
	claims = Claims{
		Job:          k.job.ID,
		Succeeds:     k.otherIDs(at),
		Span:         k.Settings.Span,
		Complete:     at.ReviewedAs == k.job.ID,
		Archive:      k.Settings.Archive,
		FollowsLinks: k.Settings.FollowsLinks,
		SkipsLinks:   k.Settings.SkipsLinks,
		Filters:      k.Settings.Filters,
	}
	volumes, err := k.State.Volumes()
	if err != nil {
		return claims, err
	}
	delete(volumes, entry.Root)
	claims.Mounts = slices.Sorted(maps.Keys(volumes))
	claims.MassChange, err = k.State.MassChange(!claims.Archive)
	if err != nil {
		return claims, err
	}
	var cutoff time.Time
	if !claims.Archive {
		cutoff = progress.Cutoff
	}
	if k.Settings.Snapshot {
		cutoff = time.Now() // all the changes of a snapshot came together
	}
	claims.Lagging, err = k.State.Lagging(cutoff, maxUnstored)
	if err != nil || cutoff.IsZero() {
		return claims, err
	}
	claims.Unstored, claims.UnstoredCount, err = k.State.Unstored(cutoff, maxUnstored)
	return claims, err
}

// ids are all that the job has gone by.
func (k *Keeper) ids(at *position) []entry.JobID {
	ids := append([]entry.JobID{k.job.ID, k.job.FirstID, k.job.SiblingID(), at.Claims.Job}, at.Claims.Succeeds...)
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id entry.JobID) bool { return id == "" })
}

func (k *Keeper) otherIDs(at *position) []entry.JobID {
	return slices.DeleteFunc(k.ids(at), func(id entry.JobID) bool { return id == k.job.ID })
}

func sameClaims(a, b *Claims) bool {
	first, _ := json.Marshal(a) // plain values always marshal
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}

// append writes one segment, with the journal's changes and those of the segments that it replaces.
func (k *Keeper) append(ctx context.Context, at position, claims Claims, lastRow int64) error {
	if err := os.MkdirAll(k.copies(), 0o700); err != nil {
		return err
	}
	in := &inputs{dir: k.copies()}
	defer in.close()
	if err := in.readJournal(ctx, k.State, lastRow); err != nil {
		return err
	}
	kept := at.Chain[:keptLinks(at.Chain, in.changes)]
	if err := in.addCopies(ctx, at.Chain[len(kept):]); err != nil {
		return err
	}
	header := k.newHeader(claims, at.Written, kept)
	header.Reviewed = at.Reviewed
	header.Snapshot = k.Settings.Snapshot
	header.Partial = k.partial
	if err := k.carryOver(&header, &at, lastRow); err != nil {
		return err
	}
	head := link{Name: newName(header.Written, claims.Span, k.job.Secret)}
	file, err := os.OpenFile(filepath.Join(k.copies(), head.Name), os.O_CREATE|os.O_RDWR|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	// A write that fails leaves a file for each try.
	defer func() { k.removeCopiesBut(at.Chain) }()

	body, err := k.write(ctx, file, in, &header, &head)
	if err != nil {
		return err
	}
	meta := store.Meta{
		Headers: map[string]string{"Content-Type": "application/octet-stream"},
		User:    map[string]string{store.MetaWriter: string(claims.Job)},
	}
	if _, err := k.Destination.Put(ctx, store.Target{Key: folderOf(claims.Job) + entry.Key(head.Name), Meta: meta}, body); err != nil {
		return err
	}
	next := at
	next.Chain = append(slices.Clip(kept), head)
	next.Written = header.Written
	next.Claims = claims
	next.Carryover = header.Carryover
	if err := k.State.Published(lastRow, next.packed(), next.Written); err != nil {
		return err
	}
	at = next
	return nil
}

func (k *Keeper) newHeader(claims Claims, previous time.Time, chain []link) Header {
	host, _ := os.Hostname() // it only informs
	written := time.Now().Round(0)
	if !written.After(previous) {
		written = previous.Add(time.Millisecond) // the clock has been set back
	}
	return Header{Claims: claims, Written: written, Host: host, Source: entry.Path(k.Settings.Source), Continuous: k.Continuous, Chain: chain}
}

// write keeps every new change, and of the older ones only each key's newest.
func (k *Keeper) write(ctx context.Context, file *os.File, in *inputs, header *Header, head *link) (store.Body, error) {
	algorithm := k.Destination.Limits().Checksum
	checksummer := hashing.NewChecksummer(algorithm)
	buffered := bufio.NewWriter(io.MultiWriter(file, checksummer))
	w := &segmentWriter{to: buffered}
	err := in.merge(ctx, func(m *merged, isNew bool) error {
		hidesNothing := header.Complete && len(header.Chain) == 0 && m.change.Fate() == entry.Dropped
		switch {
		case !isNew && !m.newest:
			return nil
		case !isNew && hidesNothing && header.Written.Sub(m.change.At()) > droppedKeysStay:
			header.Forgotten = latest(header.Forgotten, m.change.At())
			return nil
		}
		return w.add(m.change)
	})
	if err != nil {
		return store.Body{}, err
	}
	if err := errors.Join(w.end(*header), buffered.Flush()); err != nil {
		return store.Body{}, err
	}
	head.Changes = w.changes
	size, err := file.Seek(0, io.SeekCurrent)
	return store.Body{
		Size:     size,
		Checksum: entry.Checksum{Algorithm: algorithm, Sum: checksummer.Sum(nil)},
		Open:     func() io.Reader { return io.NewSectionReader(file, 0, size) },
	}, err
}

// A segment's level is the logarithm, to the base fanOut, of its number of changes.
const (
	fanOutBits = 3
	fanOut     = 1 << fanOutBits
)

// keptLinks is how much of the chain a segment with that many new changes leaves as it is. It takes in the
// segments of lower levels, and those of its own once there are enough. So each level has fewer than
// fanOut segments, and a change is written again about once for each level.
func keptLinks(chain []link, changes int64) int {
	level := func(changes int64) int { return (bits.Len64(uint64(max(changes, 1))) - 1) / fanOutBits }
	kept := len(chain)
	for {
		first := kept
		for first > 0 && level(chain[first-1].Changes) <= level(changes) {
			first--
		}
		switch {
		case first == kept:
			return kept
		case level(chain[kept-1].Changes) < level(changes):
			first = kept - 1
		case kept-first < fanOut-1:
			return kept
		}
		for _, taken := range chain[first:kept] {
			changes += taken.Changes
		}
		kept = first
	}
}

// copies is the folder with a copy of each segment of the chain. Compaction reads those, and so needs no right to read objects.
func (k *Keeper) copies() string { return filepath.Join(k.State.Dir(), "catalog") }

func (k *Keeper) removeCopiesBut(chain []link) {
	files, _ := os.ReadDir(k.copies()) // what stays only takes room, until the next time
	for _, file := range files {
		if !slices.ContainsFunc(chain, func(l link) bool { return l.Name == file.Name() }) {
			_ = os.Remove(filepath.Join(k.copies(), file.Name()))
		}
	}
}
