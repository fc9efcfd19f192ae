package job

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sync-agent/configs"
	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/keytree"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/dir"
	"sync-agent/syncer/store/hdfs"
	"sync-agent/syncer/store/s3"
	"sync-agent/watcher/localfs"
)

// ends is what the two stores are made from, and those of them that need more wiring than their interfaces allow.
type ends struct {
	span   entry.Span
	naming entry.Naming

	sourceBucket      *s3.Source        // nil unless the source is a bucket
	destinationBucket *s3.Bucket        // nil unless the destination is a bucket
	directory         *dir.Disk         // nil unless the destination is a directory
	hdfs              *hdfs.FileSystem  // nil unless the destination is in HDFS
	catalog           *catalog.Settings // nil unless a tree goes to a bucket
	restore           *catalog.Source   // nil unless a bucket goes to a directory
	takenForEmpty     bool              // the destination, by a plan
}

func (w *Wiring) wireSource(ctx context.Context) error {
	from := w.Config.From
	switch from.Kind {
	case configs.List:
		return w.wireList()
	case configs.HDFS:
		w.wireHDFSSource()
	case configs.Bucket:
		bucket, err := w.openBucket(ctx, from, s3.Options{Pace: w.Pacing.addSource(from.String()), ThawTerms: w.Config.ThawTerms()})
		if err != nil {
			return err
		}
		w.ends.sourceBucket = &s3.Source{
			Bucket:   bucket,
			Filter:   w.Filter,
			Thaw:     w.Config.Thaw,
			HeadOnly: w.options.DryRun,
			// Only a copy between buckets carries the agent's own objects along.
			SkipReserved: len(w.Config.Destination) == 0 || w.Config.To.Kind != configs.Bucket,
		}
		w.Source = w.ends.sourceBucket
		w.Identity.Source = bucket.String()
	default:
		w.Source = dir.Source{Tree: w.Tree}
		w.Identity.Source = w.Tree.Root
	}
	return nil
}

func (w *Wiring) wireDestination(ctx context.Context) error {
	switch {
	case len(w.Config.Destination) == 0:
		return nil
	case w.Config.To.Kind == configs.Bucket:
		return w.wireBucket(ctx)
	case w.Config.To.Kind == configs.HDFS:
		return w.wireHDFSDestination()
	}
	return w.wireDirectory()
}

func (w *Wiring) wireBucket(ctx context.Context) error {
	config := w.Config
	bucket, err := w.openBucket(ctx, config.To, s3.Options{
		Pace:                 w.Pacing.addBucket(config.To.String()),
		Naming:               w.ends.naming,
		DropLongHeaders:      config.DropLongHeaders,
		StorageClass:         config.StorageClass,
		ServerSideEncryption: config.ServerSideEncryption,
		KMSKeyID:             config.KMSKeyID,
		FolderCleanupDelay:   time.Duration(config.FolderCleanupDelay),
	})
	if err != nil {
		return err
	}
	w.ends.destinationBucket = bucket
	w.Destination = bucket
	w.Identity.Destination = bucket.String()
	if config.From.IsTree() {
		w.keepCatalog(bucket)
	}
	if source := w.ends.sourceBucket; source != nil {
		source.HeadOnly = source.HeadOnly || bucket.CanCopy(source.Bucket.Origin(entry.Ref{}, 0))
		w.Source = &keytree.Nested{
			Source:    separateSource{Source: source, destination: bucket, overlap: w.overlap()},
			Head:      source.Bucket.Head,
			Filter:    w.Filter,
			Span:      w.ends.span,
			NestsKeys: bucket.NestsKeys,
		}
	}
	return nil
}

// openBucket fills in the options that say where the bucket is.
func (w *Wiring) openBucket(ctx context.Context, location configs.Location, options s3.Options) (*s3.Bucket, error) {
	options.Span = w.ends.span
	options.Forecast = w.options.Forecast
	bucket, err := openBucketAt(ctx, location, options)
	if err != nil {
		return nil, err
	}
	w.onClose(bucket.Close)
	return bucket, nil
}

func openBucketAt(ctx context.Context, location configs.Location, options s3.Options) (*s3.Bucket, error) {
	options.Remote = location.Remote
	options.Bucket = location.Bucket
	options.Prefix = location.Prefix
	bucket, err := s3.Open(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	return bucket, nil
}

// separateSource is a bucket that refuses to be copied into itself. Telling may take requests, so it waits for Check.
type separateSource struct {
	*s3.Source
	destination *s3.Bucket
	overlap     error
}

func (s separateSource) Check(ctx context.Context) error {
	if s.Bucket.Overlaps(ctx, s.destination) {
		return s.overlap
	}
	return s.Source.Check(ctx)
}

func (w *Wiring) wireDirectory() error {
	config := w.Config
	if err := w.refuseBucketSettings(); err != nil {
		return err
	}
	options := dir.DiskOptions{
		Root:     config.To.Path,
		Salt:     w.Identity.Source,
		Pace:     w.Pacing.addDirectory(config.To.Path),
		Span:     w.ends.span,
		Patience: localfs.PatienceFor(time.Duration(config.StallTimeout)),
		Naming:   w.ends.naming,
	}
	if w.Tree != nil {
		// The salt is that of the job's first source, so the identity is needed before the directory is.
		options.Root = localfs.RealPath(options.Root)
		w.Identity.Destination = options.Root
		options.Salt = w.identityAsGiven().Source
	}
	directory := dir.NewDisk(options)
	w.ends.directory = directory
	w.wireFileSystem(directory, options.Pace)
	if w.Tree != nil && directory.Tree().Overlaps(w.Tree) {
		return w.overlap()
	}
	return nil
}

func (w *Wiring) refuseBucketSettings() error {
	if w.Config.StorageClass != "" || w.Config.ServerSideEncryption != "" {
		return entry.Refusal("a directory has no storageClass or serverSideEncryption", "remove them from this job")
	}
	return nil
}

// wireFileSystem makes a tree the destination. A bucket is then read through its catalog.
func (w *Wiring) wireFileSystem(fs dir.FileSystem, endpoint *pace.Endpoint) {
	options := dir.Options{
		Pace:   endpoint,
		Naming: w.ends.naming,
		Folder: func(ctx context.Context, path entry.Path) (*store.Meta, error) {
			return store.FolderMeta(ctx, w.Source, path)
		},
	}
	if bucket := w.ends.sourceBucket; bucket != nil {
		source := w.readCatalog(bucket)
		w.Source = source
		options.Folder = source.Folder
		options.HasFolder = source.HasFolder
	}
	w.Destination = dir.NewDestination(fs, options)
	w.Identity.Destination = fs.String()
}

func (w *Wiring) overlap() error {
	return entry.Refusal(fmt.Sprintf("the source %s and the destination %s overlap", w.Config.From, w.Config.To),
		"choose a destination outside the source, and not above it")
}

// CheckSource is Source.Check for a command that runs no engine to word the error.
func (w *Wiring) CheckSource(ctx context.Context) error {
	if w.Tree != nil {
		// The wiring does not wait for a slow mount, in which a link may be left.
		if err := w.Tree.FollowGiven(true); err != nil {
			return err
		}
	}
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
