package s3

import (
	"context"
	"errors"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// ExamineCatalog writes one object in the catalog's folder, for which a policy may have rules of its own, and removes it.
// No reader looks at it meanwhile, since it is in no job's folder.
func (b *Bucket) ExamineCatalog(ctx context.Context) store.Finding {
	finding, err := b.tryCatalogFolder(pace.Impatient(ctx))
	switch {
	case errors.Is(err, store.ErrDenied):
		finding = broken("let the credentials write under "+b.opts.Prefix+string(entry.CatalogFolder)+", or set catalog: false", "%v", err)
	case err != nil:
		finding = broken(ownCure(err), "%v", err)
	}
	finding.Name = "catalog"
	return finding
}

func (b *Bucket) tryCatalogFolder(ctx context.Context) (store.Finding, error) {
	opts := b.opts
	opts.Prefix += string(entry.CatalogFolder) + entry.TempPrefix + "check-" + randomName() + "/"
	opts.StorageClass = "" // a catalog is always in the standard class
	own, err := Open(ctx, opts)
	if err != nil {
		return store.Finding{}, err
	}
	defer own.Close()
	own.learnFrom(b)
	e := &examination{bucket: own, keys: map[entry.Key]bool{}}
	_, err = e.putSample(ctx, sampleKey)
	cleaned := e.cleanUp(context.WithoutCancel(ctx)) // also after a write whose reply was lost
	if cleaned.Grade != store.Good {
		return cleaned, err
	}
	return good("its folder can be written"), err
}
