package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"sync-agent/configs"
	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/dir"
	"sync-agent/syncer/store/s3"
)

func (w *Wiring) wireSource(ctx context.Context) error {
	switch from := w.Config.From; from.Kind {
	case configs.List:
		return w.wireList()
	case configs.Bucket:
		bucket, err := w.openBucket(ctx, from, s3.Options{})
		if err != nil {
			return err
		}
		w.Source = &s3.Source{Bucket: bucket, Filter: w.Filter, Thaw: w.Config.Thaw, HeadOnly: w.options.DryRun}
		w.Identity.Source = bucket.String()
	default:
		w.Source, w.Identity.Source = dir.Source{Tree: w.Tree}, w.Tree.Root
	}
	return nil
}

func (w *Wiring) wireDestination(ctx context.Context) error {
	switch {
	case len(w.Config.Destination) == 0:
		return nil
	case w.Config.To.Kind == configs.Bucket:
		return w.wireBucket(ctx)
	}
	return w.wireDirectory()
}

func (w *Wiring) overlap() error {
	return entry.Refusal(fmt.Sprintf("the source %s and the destination %s overlap", w.Config.From, w.Config.To), "choose a destination outside the source, and not above it")
}

func (w *Wiring) wireBucket(ctx context.Context) error {
	naming, err := entry.NewNaming(w.Config.NameEncoding)
	if err != nil {
		return err
	}
	bucket, err := w.openBucket(ctx, w.Config.To, s3.Options{
		Naming: naming, DropLongHeaders: w.Config.DropLongHeaders, StorageClass: w.Config.StorageClass,
		ServerSideEncryption: w.Config.ServerSideEncryption, KMSKeyID: w.Config.KMSKeyID,
	})
	if err != nil {
		return err
	}
	w.Destination, w.Identity.Destination = bucket, bucket.String()
	if source, ok := w.Source.(*s3.Source); ok {
		source.HeadOnly = source.HeadOnly || bucket.CanCopy(source.Origin(entry.Ref{}, 0))
		w.Source = apart{Source: source, destination: bucket, overlap: w.overlap()}
	}
	return nil
}

// apart is a bucket source that refuses to be copied into itself. Telling may take requests, so it waits for Check.
type apart struct {
	*s3.Source
	destination *s3.Bucket
	overlap     error
}

func (a apart) Check(ctx context.Context) error {
	if a.Overlaps(ctx, a.destination) {
		return a.overlap
	}
	return a.Source.Check(ctx)
}

// diskWrites is how many files are written and synced at once.
const diskWrites = 384

func (w *Wiring) wireDirectory() error {
	if w.Config.StorageClass != "" || w.Config.ServerSideEncryption != "" {
		return entry.Refusal("a directory has no storageClass or serverSideEncryption", "remove them from this job")
	}
	options := w.paceOptions(w.Config.To.Path)
	options.Concurrency = cmp.Or(options.Concurrency, diskWrites)
	if len(w.Endpoints) > 0 {
		options.Limits, options.Meters = nil, nil // they are for the network, where there is one
	}
	endpoint := pace.NewEndpoint(options)
	w.Endpoints = append(w.Endpoints, endpoint)
	into := dir.Options{Root: w.Config.To.Path, Salt: w.Identity.Source, Folder: w.folder, Pace: endpoint, Span: w.span, Naming: w.naming}
	if bucket, ok := w.Source.(*s3.Source); ok {
		into.Folder, into.HasFolder = bucket.Folder, bucket.HasFolder
	}
	destination := dir.NewDestination(into)
	w.Destination, w.Identity.Destination = destination, destination.String()
	if w.Tree != nil && destination.Overlaps(w.Tree) {
		return w.overlap()
	}
	return nil
}

// folder asks the source about one of its directories.
func (w *Wiring) folder(ctx context.Context, path entry.Path) (*store.Meta, error) {
	content, err := w.Source.Open(ctx, path, 0)
	if errors.Is(err, entry.ErrAbsent) || errors.Is(err, entry.ErrExcluded) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return new(store.MetaOf(content, 0)), content.Close()
}

// CheckSource is Source.Check for a command that runs no engine to word the error.
func (w *Wiring) CheckSource(ctx context.Context) error {
	err := w.Source.Check(ctx)
	switch {
	case err == nil || w.Tree == nil:
		return err
	case errors.Is(err, entry.ErrAbsent):
		return entry.Refusal(fmt.Sprintf("the source %s is not there, or is not a directory", w.Tree.Root), "check the path, or mount it")
	}
	return fmt.Errorf("the source %s: %w", w.Tree.Root, err)
}

// CheckEnds makes sure that both the source and the destination can be used.
func (w *Wiring) CheckEnds(ctx context.Context) error {
	if err := w.CheckSource(ctx); err != nil {
		return err
	}
	return w.Destination.Check(ctx)
}
