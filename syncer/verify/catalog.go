package verify

import (
	"context"

	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
)

// Restore is what a default restore does with an extra object.
type Restore string

const (
	LeavesOut  Restore = "leaves_out"
	BringsBack Restore = "brings_back"
)

var (
	errCalledDeleted = entry.WithCure(difference("the catalog calls it deleted, so a restore would leave it out"), "run agent sync")
	errUnrecorded    = entry.Refusal("the catalog has not heard that it was deleted, so a restore would bring it back",
		"run agent sync, and then agent confirm-deletes if it asks for that")
	errMassChange = entry.Refusal("many files have been deleted, renamed or overwritten and nobody has confirmed that, so a restore will ask which tree is wanted",
		"if that was meant, run agent confirm-deletes or agent confirm-overwrites, as agent status says, and then agent sync")

	whyRestored = map[catalog.Prospect]error{
		catalog.Unrecorded:   errUnrecorded,
		catalog.Archived:     difference("a restore brings it back, as deletes: archive asks"),
		catalog.OfAnotherJob: difference("a restore brings it back, since another job has it"),
		catalog.Unknown:      difference("a restore brings it back, since no catalog knows this object"),
	}
)

// loadCatalog follows the listing, which may show catalogs anywhere.
func (c *comparison) loadCatalog(ctx context.Context) error {
	if c.catalog == nil {
		return nil
	}
	problems, err := c.catalog.Load(ctx)
	if err != nil {
		return err
	}
	for _, problem := range problems {
		if err := c.report(Finding{Result: BadCatalog, Path: entry.Path(problem.Folder), Err: problem.Err}); err != nil {
			return err
		}
	}
	if c.catalog.AsksForChoice() && c.opts.Warn != nil {
		c.opts.Warn(errMassChange)
	}
	if !c.catalog.Found() {
		c.catalog = nil
	}
	return nil
}

// checkLive is for a path whose object is right.
func (c *comparison) checkLive(ctx context.Context, key entry.Key) error {
	if c.catalog == nil {
		return nil
	}
	deleted, err := c.catalog.CallsDeleted(ctx, key)
	if err == nil && deleted {
		return errCalledDeleted
	}
	return err
}

// extraFinding says what a restore would do with the object, if there is a catalog to tell.
func (c *comparison) extraFinding(ctx context.Context, object *entry.Object) (Finding, error) {
	finding := Finding{Result: Extra, Path: entry.Path(object.Key), Key: object.Key, Size: object.Size}
	c.describeObject(&finding.Evidence, object)
	if c.catalog == nil {
		return finding, nil
	}
	prospect, err := c.catalog.ProspectOf(ctx, object)
	finding.Restore = LeavesOut
	if prospect != catalog.LeftOut {
		finding.Restore = BringsBack
		finding.Err = whyRestored[prospect]
	}
	return finding, err
}

// BlamesCatalog reports whether the finding is a fault that only a better catalog mends.
func (f *Finding) BlamesCatalog() bool {
	//nolint:errorlint // they are never wrapped
	return f.Result == BadCatalog || f.Err == errCalledDeleted || f.Err == errUnrecorded
}
