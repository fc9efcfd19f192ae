// Package prune thins a prefix's past: it removes the versions that no kept moment needs, and then the segments that told of them.
//
// Survey puts the bucket's versions and every entry of every catalog in scratch tables, and changes nothing. It
// chooses the moments (policy.go, moments.go), and asks Decide about each key (claims.go, decide.go). Apply then works
// in an order that a kill may cut anywhere (apply.go):
//
//  1. Each job gets a record of the moments that are left. From then on, no reader is given another.
//  2. The versions go, a key's current one last.
//  3. The segments go, but for those that know of a version that is still there.
package prune

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/store"
)

// Bucket takes whole keys.
type Bucket interface {
	catalog.Bucket
	Versioning(ctx context.Context) (store.Versioning, error)
	ListVersions(ctx context.Context, prefix entry.Key, visit func([]entry.ObjectVersion) bool) error
	Put(ctx context.Context, key entry.Key, content []byte) error
	// Remove returns, for each version, nil or why it stays.
	Remove(ctx context.Context, versions []entry.Ref) (refusals []error, err error)
}

// Takes says which current objects may go too.
type Takes struct{ Deleted, Excluded bool }

type Options struct {
	Bucket Bucket
	Prefix entry.Key
	Keep   Policy
	Takes  Takes
}

// Plan is what a prune would do.
type Plan struct {
	// Kept are the moments that stay, oldest first, of the Moments that there are.
	Kept    []Moment
	Moments int

	opts       Options
	versioning store.Versioning
	tables     *state.PruneTables
	ledgers    []*catalog.Ledger
	witnesses  *witnesses
	// records are to be stored before anything is removed.
	records []record
	// spareSegments and spareRecords are the catalogs' own objects that go. The first are by their numbers.
	spareSegments map[int]entry.Key
	spareRecords  []entry.Key
	// shown, if set, is an earlier plan, beyond which this one does not go.
	shown *Plan
}

// Survey changes nothing. It fails unless every catalog that bears on the prefix is whole.
func Survey(ctx context.Context, opts Options) (*Plan, error) { return survey(ctx, opts, nil) }

// Again is for a plan that has waited for an answer. The new one removes only what both would. This one must stay open meanwhile.
func (p *Plan) Again(ctx context.Context) (*Plan, error) { return survey(ctx, p.opts, p) }

func (p *Plan) Close() { p.tables.Close() }

func survey(ctx context.Context, opts Options, shown *Plan) (*Plan, error) {
	tables, err := state.NewPruneTables()
	if err != nil {
		return nil, err
	}
	p := &Plan{opts: opts, tables: tables, shown: shown, witnesses: newWitnesses(opts.Takes), spareSegments: map[int]entry.Key{}}
	if err = p.read(ctx); err == nil {
		err = p.thin()
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// read takes the versions first. The catalogs are then the more recent, and whatever is stored meanwhile is out of reach.
func (p *Plan) read(ctx context.Context) (err error) {
	p.versioning, err = p.opts.Bucket.Versioning(ctx)
	if err != nil {
		return fmt.Errorf("ask whether the bucket keeps versions: %w", err)
	}
	var below []entry.Key
	var addErr error
	err = p.list(ctx, p.opts.Prefix, func(page []entry.ObjectVersion) bool {
		for _, version := range page {
			if base, found := catalog.BaseOf(version.Key); found && !slices.Contains(below, base) {
				below = append(below, base)
			}
		}
		addErr = p.tables.AddVersions(page)
		return addErr == nil
	})
	if err != nil {
		return fmt.Errorf("list the versions: %w", err)
	}
	if addErr != nil {
		return addErr
	}
	p.ledgers, err = catalog.ReadLedgers(ctx, catalog.Options{Bucket: p.opts.Bucket, Prefix: p.opts.Prefix, Below: below}, p.tables.AddMentions)
	if fault, isFault := errors.AsType[*catalog.Fault](err); isFault {
		return entry.WithCure(fmt.Errorf("nothing is removed: %w", fault), fault.CureForPrune())
	}
	if err != nil || slices.ContainsFunc(p.ledgers, p.thins) {
		return err
	}
	return p.nothingToThin()
}

// thins is false for a job above the prefix, whose moments also have keys that are not surveyed.
func (p *Plan) thins(l *catalog.Ledger) bool {
	return strings.HasPrefix(string(l.Base), string(p.opts.Prefix))
}

func (p *Plan) nothingToThin() error {
	if len(p.ledgers) == 0 {
		return entry.Refusal("there is no catalog here, and prune removes only what a catalog knows", "check the bucket and the prefix")
	}
	whole := entry.Printable("/" + string(p.ledgers[len(p.ledgers)-1].Base))
	return entry.Refusal("this is only a folder of a job, whose moments are thinned as a whole", "prune the job's prefix, which is "+whole)
}

// list has each object as its key's only version, if the bucket has never kept any.
func (p *Plan) list(ctx context.Context, prefix entry.Key, visit func([]entry.ObjectVersion) bool) error {
	if p.versioning != store.Unversioned {
		return p.opts.Bucket.ListVersions(ctx, prefix, visit)
	}
	return p.opts.Bucket.List(ctx, prefix, "", false, func(objects []entry.Object, _ []entry.Key) bool {
		page := make([]entry.ObjectVersion, len(objects))
		for i, object := range objects {
			page[i] = entry.ObjectVersion{Object: object, Current: true}
		}
		return visit(page)
	})
}
