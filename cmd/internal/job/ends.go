package job

import (
	"context"

	"sync-agent/configs"
	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/dir"
	"sync-agent/syncer/store/s3"
)

func (w *Wiring) wireSource(context.Context) error {
	from := w.Config.From
	if from.Kind == configs.List {
		return w.wireList()
	}
	if from.Kind != configs.Directory {
		return entry.Refusal(from.String()+" cannot be a source", "name a directory")
	}
	w.Source, w.Identity.Source = dir.Source{Tree: w.Tree}, w.Tree.Root
	return nil
}

func (w *Wiring) wireDestination(ctx context.Context) error {
	to := w.Config.To
	if len(w.Config.Destination) == 0 {
		return nil
	}
	if to.Kind != configs.Bucket {
		return entry.Refusal(to.String()+" cannot be a destination", "write REMOTE://BUCKET/PREFIX")
	}
	naming, err := store.NewNaming(w.Config.NameEncoding)
	if err != nil {
		return err
	}
	bucket, err := w.openBucket(ctx, to, s3.Options{
		Naming: naming, StorageClass: w.Config.StorageClass,
		ServerSideEncryption: w.Config.ServerSideEncryption, KMSKeyID: w.Config.KMSKeyID,
	})
	if err != nil {
		return err
	}
	w.Destination, w.Identity.Destination = bucket, bucket.String()
	return nil
}
