package syncer

import "context"

// beginExact is for an exact restore, before anything else looks at its directory.
func (r *run) beginExact(ctx context.Context) error {
	exact := r.opts.Exact
	if exact == nil {
		return nil
	}
	if err := exact.Begin(ctx, r.opts.Destination); err != nil || r.opts.Settings.DryRun {
		return err
	}
	return exact.RemoveExtras(ctx, r.workers.Reconciler)
}

// endExact follows a whole scan, after which the first run knows what the tree lacks.
func (r *run) endExact(ctx context.Context) error {
	exact := r.opts.Exact
	if exact == nil || !r.opts.Settings.DryRun {
		return nil
	}
	if err := exact.FindExtras(ctx, r.tracker); err != nil {
		return err
	}
	return exact.RemoveExtras(ctx, r.workers.Reconciler)
}
