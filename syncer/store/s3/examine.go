package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/minio/crc64nvme"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// examination finds out by experiment what an endpoint does. It works in a
// folder of its own, through a Bucket of its own whose settings it may vary.
type examination struct {
	*Bucket
	mirror  bool
	class   string      // the job's storage class
	sample  string      // the ETag of sampleKey, which holds sampleBytes
	reply   http.Header // to the request that wrote it
	keys    map[entry.Key]bool
	uploads []*entry.Upload
}

const (
	sampleKey entry.Key = "sample"
	// spareKey is for writes that may or may not get through.
	spareKey entry.Key = "spare"
)

const (
	sampleBytes      = "This object was written by agent check, and may be deleted.\n"
	controlCharacter = "\x03"
	otherETag        = "0123456789abcdef0123456789abcdef"
)

// Examine tries all that a job needs of the bucket, and removes what it wrote.
// mirror says that the job deletes. An error means that no job could run.
func (b *Bucket) Examine(ctx context.Context, mirror bool, tell func(store.Finding)) error {
	opts := b.opts
	opts.Prefix += ".sync-agent-check-" + strings.ToLower(rand.Text()[:10]) + "/"
	own, err := Open(ctx, opts)
	if err != nil {
		return err
	}
	defer own.Close()
	if err := b.Check(ctx); err != nil {
		return err
	}
	own.route.Store(b.route.Load())
	tell(b.describe())

	ctx = pace.Impatient(ctx)
	e := &examination{Bucket: own, mirror: mirror, class: opts.StorageClass, keys: map[entry.Key]bool{}}
	if archived(e.class) {
		e.opts.StorageClass = "" // what is archived cannot be read back
	}
	defer func() {
		if len(e.keys)+len(e.uploads) > 0 {
			tell(e.cleanUp(context.WithoutCancel(ctx)))
		}
	}()
	if err := e.writeSample(ctx); err != nil {
		return err
	}
	tell(store.Finding{Name: "write", Grade: store.Good, Detail: "an object was stored"})
	for _, test := range e.tests() {
		finding, err := test.run(ctx)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, pace.ErrUnreachable) && !answered(err):
			return err
		case errors.Is(err, store.ErrDenied) && test.without != "":
			finding = risky("grant "+test.permission, "not allowed: %s", test.without)
		case err != nil:
			finding = broken(ownCure(err), "%v", err)
		}
		if finding.Name = test.name; finding.Grade != "" {
			tell(finding)
		}
	}
	return nil
}

// ownCure does not send the user to the command that is running.
func ownCure(err error) string {
	if cure := entry.CureOf(err); !strings.Contains(cure, "agent check") {
		return cure
	}
	return "check provider, endpoint and addressing"
}

type test struct {
	name string
	// run returns no finding if there is nothing to test.
	run func(context.Context) (store.Finding, error)
	// A job can do without some permissions.
	permission, without string
}

func (e *examination) tests() []test {
	return []test{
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
		{"abort", e.abort, "s3:AbortMultipartUpload", "the parts of abandoned uploads stay stored until a lifecycle rule removes them"},
		{name: "content-md5", run: e.contentMD5},
		{name: "crc64nvme", run: e.crc},
		{"conditional-writes", e.conditions, "s3:GetObject", "an object cannot be replaced on condition that it is ours"},
		{"copy", e.copies, "s3:GetObject", "renamed files are sent again"},
		{name: "delete", run: e.deletes},
		{"versioning", e.versioning, "s3:GetBucketVersioning", "it is not known whether old versions are kept; if not, " + unversioned},
	}
}

func graded(grade store.Grade, cure, format string, args []any) store.Finding {
	return store.Finding{Grade: grade, Detail: fmt.Sprintf(format, args...), Cure: cure}
}

func good(format string, args ...any) store.Finding { return graded(store.Good, "", format, args) }

func notable(cure, format string, args ...any) store.Finding {
	return graded(store.Notable, cure, format, args)
}

func risky(cure, format string, args ...any) store.Finding {
	return graded(store.Risky, cure, format, args)
}

func broken(cure, format string, args ...any) store.Finding {
	return graded(store.Broken, cure, format, args)
}

func (b *Bucket) describe() store.Finding {
	route := b.route.Load()
	finding := good("%s, as %s (provider %s), region %s", route.base.String(), b.provider.Title, b.provider.Name, route.region)
	if route.region != b.opts.Region {
		finding.Grade, finding.Cure = store.Notable, "set region: "+route.region+" to spare a redirect"
	}
	finding.Name = "endpoint"
	return finding
}

// bodyOf is content that claims the checksum of summed.
func bodyOf(content, summed []byte, algorithm entry.Algorithm) store.Body {
	hasher := md5.New()
	if algorithm == entry.CRC64NVME {
		hasher = crc64nvme.New()
	}
	hasher.Write(summed)
	return store.Body{
		Size: int64(len(content)), Checksum: entry.Checksum{Algorithm: algorithm, Sum: hasher.Sum(nil)},
		Open: func() io.Reader { return bytes.NewReader(content) },
	}
}

func sampleBody(algorithm entry.Algorithm) store.Body {
	return bodyOf([]byte(sampleBytes), []byte(sampleBytes), algorithm)
}

// answered reports whether the server itself gave the error.
func answered(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return ok
}

// isRefusal is true of an answer that is about the request, and not the server's state.
func isRefusal(err error) bool {
	refused, ok := errors.AsType[*Error](err)
	return ok && (refused.notImplemented() || errors.Is(err, store.ErrPrecondition) || refused.Code == "BadDigest" ||
		refused.Status/100 == 4 && entry.ClassOf(err) != entry.Throttled && refused.Code != "RequestTimeout" && refused.Code != "RequestTimeTooSkewed")
}

// attempt makes a write that is expected to fail, and so takes a refusal as final.
func (e *examination) attempt(ctx context.Context, r *request) (refusal, err error) {
	err = e.opts.Pace.Do(ctx, r.body.Size, func() error {
		err := e.try(ctx, r, func(reply *http.Response) error {
			if r.method == http.MethodPut && !r.copies() {
				return nil
			}
			_, err := outcomeOf(reply)
			return err
		})
		if isRefusal(err) {
			refusal, err = err, nil
		}
		return err
	})
	return refusal, err
}

// put is a request to store the body, whose key will be cleaned up.
func (e *examination) put(key entry.Key, body store.Body) *request {
	e.keys[key] = true
	r, _ := e.creation(http.MethodPut, sampleTarget(key)) // every provider holds the sample's headers
	r.body = body
	return r
}

func (e *examination) store(ctx context.Context, key entry.Key) (etag string, err error) {
	object, err := e.send(ctx, e.put(key, sampleBody(e.provider.Checksum)))
	return object.ETag, err
}

// sampleTarget has the metadata of a file.
func sampleTarget(key entry.Key) store.Target {
	file := entry.Entry{Path: "sample.txt", ModTime: entry.Time{Sec: 1_700_000_000, Nsec: 5e8}, Attrs: entry.Attrs{Mode: entry.ModeFile | 0o640, UID: 1000, GID: 100}}
	return store.Target{Key: key, Meta: store.MetaOf(&store.Content{Entry: file}, 0)}
}

// providerCure names the profile of a server that says what it is.
func (e *examination) providerCure(otherwise string) string {
	if server := strings.ToLower(e.reply.Get("Server")); strings.Contains(server, "seaweedfs") && e.provider.Name != "seaweedfs" {
		return "set provider: seaweedfs"
	}
	return otherwise
}
