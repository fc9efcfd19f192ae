package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/syncer/transfer"
)

var errStreamed = errors.New("the bytes were asked for")

// unreadable ends a transfer as soon as it turns to sending, so that sizes can be real.
type unreadable struct{ entry.Entry }

func (unreadable) ReadAt(context.Context, []byte, int64) error { return errStreamed }
func (u unreadable) Current() (entry.Entry, error)             { return u.Entry, nil }
func (unreadable) Close() error                                { return nil }

type lastUpload struct{ partSize int64 }

func (j *lastUpload) SaveUpload(upload *entry.Upload) error {
	j.partSize = upload.PartSize
	return nil
}

func (*lastUpload) SavePart(entry.Path, entry.Part) error    { return nil }
func (*lastUpload) UploadPaths() ([]entry.Path, error)       { return nil, nil }
func (*lastUpload) Upload(entry.Path) (*entry.Upload, error) { return nil, nil }
func (*lastUpload) DropUpload(entry.Path) error              { return nil }

// copyOrSend takes the way that the bucket's limits leave.
func copyOrSend(t *testing.T, b *Bucket, journal transfer.Journal, partSize int64, content *store.Content) error {
	if content.Size > b.Limits().MaxObjectSize {
		return store.ErrRejected
	}
	mover, err := transfer.New(transfer.Options{
		Settings:    transfer.Settings{PartSize: partSize},
		Destination: b,
		Journal:     journal,
		Endpoints:   pace.Endpoints{b.opts.Pace},
		Budget:      pace.NewBudget(32 * mib),
	})
	must(t, err)
	write := &transfer.Write{
		Input:    transfer.NewInput(content, time.Now()),
		Target:   store.Target{Key: "a", Meta: store.MetaOf(content, 0)},
		Announce: func(string) error { return nil },
		Progress: func(int64, bool) {},
	}
	if mover.CanCopy(content, nil) {
		_, err = mover.Copy(t.Context(), write, nil)
	} else {
		_, err = mover.Upload(t.Context(), write)
	}
	return err
}

func TestLargeObjectsKeepToTheLimitsOnCopiesAndParts(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		provider       string
		size, partSize int64 // the part size is the user's
		wantWay        string
		largestPart    int64
	}{
		{"oss", 200 * mib, 0, "whole", 0},
		{"oss", 1e9 + 1, 0, "parts", 5 * gib},
		{"cos", 5*gib + 1, 0, "parts", 5 * gib},
		{"b2", 6 * gib, 5 * gib, "parts", 5e9},
		{"gcs", tib, 0, "whole", 0},
		{"r2", 4 * gib, 0, "whole", 0},
		{"r2", 5 * gib, 5 * gib, "sent", 5*gib - 5*mib},
		{"bos", 5*gib + 1, 0, "sent", 5 * gib},
		{"qiniu", 6 * gib, 2 * gib, "sent", gib},
		{"jd", 10 * mib, 0, "sent", 5 * gib},
		{"jd", 48 * tib, 5 * mib, "sent", 5 * gib},
		{"r2", 5 * tib, 0, "refused", 0},
		{"bos", 5*tib + 1, 0, "refused", 0},
	} {
		way := "refused"
		b := mockBucket(t, c.provider, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Method == http.MethodHead && r.URL.Path != "/from":
				w.WriteHeader(http.StatusNotFound)
			case r.URL.Query().Has("uploads"):
				way = "sent"
				fmt.Fprint(w, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")
			case r.URL.Query().Has("partNumber"):
				way = "parts"
			case r.Method == http.MethodPut:
				way = "whole"
			}
			fmt.Fprint(w, "<Result><ETag>x</ETag></Result>")
		})
		var journal lastUpload
		object := entry.Entry{Path: "a", Size: c.size, ETag: otherETag}
		content := &store.Content{
			Entry:  object,
			Bytes:  unreadable{object},
			Meta:   &store.Meta{},
			Origin: b.Origin(entry.Ref{Key: "from", ETag: otherETag}, c.size),
		}
		err := copyOrSend(t, b, &journal, c.partSize, content)
		copied := way == "whole" || way == "parts"
		if way != c.wantWay || errors.Is(err, errStreamed) != (way == "sent") || (err == nil) != copied {
			t.Errorf("%+v: %s, %v", c, way, err)
		}
		partsFit := journal.partSize >= minPartSize && journal.partSize <= c.largestPart && journal.partSize*maxParts >= c.size
		if c.largestPart > 0 && !partsFit {
			t.Errorf("%+v: parts of %d bytes", c, journal.partSize)
		}
	}
}
