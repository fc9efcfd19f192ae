package s3

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// examination finds out by experiment what an endpoint does.
type examination struct {
	// bucket has a folder of its own, and settings that the examination may vary.
	bucket *Bucket
	needs  Needs
	class  string // the job's storage class

	sample      entry.Ref   // an object that holds sampleBytes
	sampleReply http.Header // to the request that wrote it

	// What is to be cleaned up.
	keys    map[entry.Key]bool
	uploads []*entry.Upload
}

// Needs are what a job asks of its bucket.
type Needs struct {
	Deletes bool
	// LargestBody is the size of the job's usual parts, or of its largest file that goes whole.
	LargestBody int64
}

// CleanUp names the finding that says whether an examination has left anything behind.
const CleanUp = "clean-up"

// experiment is one line of the report.
type experiment struct {
	name string
	// run returns no finding if there is nothing to test.
	run func(context.Context) (store.Finding, error)
	// A job can do without some permissions, at some loss.
	permission, loss string
}

func (e *examination) experiments() []experiment {
	return []experiment{
		{name: "clock", run: e.clock},
		{"read", e.readBack, "s3:GetObject", "nothing can be adopted, verified in depth or restored"},
		{"metadata", e.metadata, "s3:GetObject", "it could not be read back"},
		{"folders", e.folders, "s3:GetObject", "a marker could not be read back"},
		{"storage-class", e.storageClass, "s3:GetObject", "it could not be read back"},
		{name: "encryption", run: e.encryption},
		{"list", e.listing, "s3:ListBucket", "the job cannot see what is there already, or has gone missing"},
		{"names", e.oddNames, "s3:ListBucket", "odd names could not be listed back"},
		{name: "multipart", run: e.multipart},
		{"list-parts", e.listParts, "s3:ListMultipartUploadParts", "a resumed upload relies on the job's own record"},
		{
			"abort", e.abort, "s3:AbortMultipartUpload",
			"the parts of abandoned uploads stay stored until a lifecycle rule removes them",
		},
		{name: "content-md5", run: e.contentMD5},
		{name: "crc64nvme", run: e.crc},
		{"conditional-writes", e.conditions, "s3:GetObject", "an object cannot be replaced on condition that it is ours"},
		{"copy", e.copies, "s3:GetObject", "renamed files are sent again"},
		{name: "delete", run: e.deletes},
		{
			"versioning", e.versioning, "s3:GetBucketVersioning",
			"it is not known whether old versions are kept; if not, " + unversioned,
		},
		{"old-versions", e.oldVersion, "s3:GetObjectVersion", "these credentials cannot restore a file that has been replaced since"},
	}
}

// Examine tries all that a job needs of the bucket, and removes what it wrote.
// An error means that no job could run.
func (b *Bucket) Examine(ctx context.Context, needs Needs, tell func(store.Finding)) error {
	opts := b.opts
	opts.Prefix += entry.TempPrefix + "check-" + randomName() + "/"
	if isArchiveClass(opts.StorageClass) {
		opts.StorageClass = "" // what is archived cannot be read back
	}
	own, err := Open(ctx, opts)
	if err != nil {
		return err
	}
	defer own.Close()
	if err := b.Check(ctx); err != nil {
		return err
	}
	own.learnFrom(b)
	tell(b.endpointFinding())

	ctx = pace.Impatient(ctx)
	e := &examination{bucket: own, needs: needs, class: b.opts.StorageClass, keys: map[entry.Key]bool{}}
	err = e.run(ctx, tell)
	if len(e.keys)+len(e.uploads) > 0 {
		tell(e.cleanUp(context.WithoutCancel(ctx)))
	}
	return err
}

func randomName() string { return strings.ToLower(rand.Text()[:10]) }

// learnFrom takes over what a check of the same bucket has found out.
func (b *Bucket) learnFrom(checked *Bucket) {
	b.route.Store(checked.route.Load())
	b.learned.software.Store(checked.learned.software.Load())
}

func (e *examination) run(ctx context.Context, tell func(store.Finding)) error {
	if err := e.writeSample(ctx); err != nil {
		return err
	}
	tell(store.Finding{Name: "write", Grade: store.Good, Detail: "an object was stored"})
	for _, experiment := range e.experiments() {
		finding, err := experiment.run(ctx)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, pace.ErrUnreachable) && !answered(err):
			return err
		case errors.Is(err, store.ErrDenied) && experiment.loss != "":
			finding = risky("grant "+experiment.permission, "not allowed: %s", experiment.loss)
		case err != nil:
			finding = broken(ownCure(err), "%v", err)
		}
		if finding.Grade != "" {
			finding.Name = experiment.name
			tell(finding)
		}
	}
	return nil
}

func (b *Bucket) endpointFinding() store.Finding {
	route := b.route.Load()
	finding := good("%s, as %s (provider %s), region %s", route.base.String(), b.provider.Title, b.provider.Name, route.region)
	finding.Name = "endpoint"
	if route.region != b.opts.Region {
		finding.Detail += ", as the server asks"
	}
	return finding
}

// ownCure does not send the user to the command that is running.
func ownCure(err error) string {
	if cure := entry.CureOf(err); !strings.Contains(cure, "agent check") {
		return cure
	}
	return "check provider, endpoint and addressing"
}

// providerCure names the profile of a server that says what it is.
func (e *examination) providerCure(otherwise string) string {
	if e.bucket.runs(seaweedFS) && e.bucket.provider.Software != seaweedFS {
		return "set provider: seaweedfs"
	}
	return otherwise
}

func good(format string, args ...any) store.Finding {
	return store.Finding{Grade: store.Good, Detail: fmt.Sprintf(format, args...)}
}

func notable(cure, format string, args ...any) store.Finding {
	return store.Finding{Grade: store.Notable, Detail: fmt.Sprintf(format, args...), Cure: cure}
}

func risky(cure, format string, args ...any) store.Finding {
	return store.Finding{Grade: store.Risky, Detail: fmt.Sprintf(format, args...), Cure: cure}
}

func broken(cure, format string, args ...any) store.Finding {
	return store.Finding{Grade: store.Broken, Detail: fmt.Sprintf(format, args...), Cure: cure}
}
