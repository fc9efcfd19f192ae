package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

func putSample(t *testing.T, b *Bucket, target store.Target) error {
	_, err := b.Put(pace.Impatient(t.Context()), target, sampleBody(b.Limits().Checksum))
	return err
}

func TestLearnsTheBucketsRegion(t *testing.T) {
	t.Parallel()
	for name, redirect := range map[string]func(http.ResponseWriter){
		"in a header": func(w http.ResponseWriter) {
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-3")
			w.Header().Set("Location", "http://elsewhere.test/")
			w.WriteHeader(http.StatusMovedPermanently)
		},
		"in the document": func(w http.ResponseWriter) {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, "<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-west-3</Region></Error>")
		},
	} {
		var hosts []string
		b := mockBucket(t, "ceph", func(w http.ResponseWriter, r *http.Request) {
			hosts = append(hosts, r.Host)
			if !strings.Contains(r.Header.Get("Authorization"), "/eu-west-3/s3/") {
				redirect(w)
			}
		})
		must(t, putSample(t, b, sampleTarget("a")))
		must(t, putSample(t, b, sampleTarget("b")))
		if want := strings.Repeat("bucket.s3.test", 3); strings.Join(hosts, "") != want {
			t.Errorf("%s: requests went to %q", name, hosts)
		}
	}
}

func TestFollowsNoRedirect(t *testing.T) {
	t.Parallel()
	b := mockBucket(t, "generic", func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "bucket.s3.test" {
			t.Errorf("a signed request went to %s", r.Host)
		}
		w.Header().Set("Location", "http://elsewhere.test/")
		refuse(w, http.StatusTemporaryRedirect, "TemporaryRedirect")
	})
	wantError(t, b.Check(t.Context()), "307", "check the region")
}

type notices struct{ heard []string }

func (*notices) Requested(error)       {}
func (*notices) Interrupted(error)     {}
func (n *notices) Noticed(news string) { n.heard = append(n.heard, news) }

func TestSignsWithTheServersTime(t *testing.T) {
	t.Parallel()
	for _, skew := range []time.Duration{20*time.Minute + 30*time.Second, -3*time.Hour - 30*time.Second} {
		var observer notices
		b := mockBucket(t, "ceph", func(w http.ResponseWriter, r *http.Request) {
			now := time.Now().Add(skew)
			w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
			signed, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
			if now.Sub(signed).Abs() > 15*time.Minute {
				refuse(w, 403, "RequestTimeTooSkewed")
			}
		}, func(o *Options) { o.Pace.Observer = &observer })
		_, err := b.Head(pace.Impatient(t.Context()), "a") // whose refusal has no code
		must(t, err)
		must(t, putSample(t, b, sampleTarget("a")))
		want := strings.TrimSuffix(skew.String(), "30s")
		if len(observer.heard) != 1 || !strings.Contains(observer.heard[0], want) {
			t.Errorf("notices for %s: %q", skew, observer.heard)
		}
	}
}

// The engine skips its own look where the profile promises conditions.
func TestAPromisedConditionHoldsWhereTheServerLacksIt(t *testing.T) {
	t.Parallel()
	var written []string
	b := mockBucket(t, "minio", func(w http.ResponseWriter, r *http.Request) {
		copies := r.Header.Get("X-Amz-Copy-Source") != ""
		switch {
		case r.Method == http.MethodHead && r.URL.Path != "/taken":
			w.WriteHeader(http.StatusNotFound)
		case r.Method == http.MethodHead:
		case !copies && r.Header.Get("If-None-Match")+r.Header.Get("If-Match") != "":
			refuse(w, 501, "NotImplemented")
		default:
			written = append(written, r.URL.Path)
			fmt.Fprint(w, "<CopyObjectResult><ETag>x</ETag></CopyObjectResult>")
		}
	})
	copySample := func(target store.Target) error {
		_, err := b.Copy(t.Context(), target, b.Origin(entry.Ref{Key: "from", ETag: "x"}, 1))
		return err
	}
	put := func(target store.Target) error { return putSample(t, b, target) }
	for _, write := range []func(store.Target) error{copySample, put} {
		for _, condition := range []store.Condition{{IfAbsent: true}, {IfETag: "stale"}} {
			if err := write(store.Target{Key: "taken", Condition: condition}); !errors.Is(err, store.ErrPrecondition) {
				t.Errorf("%+v: %v", condition, err)
			}
		}
		must(t, write(store.Target{Key: "free", Condition: store.Condition{IfAbsent: true}}))
		must(t, write(store.Target{Key: "taken", Condition: store.Condition{IfETag: otherETag}}))
	}
	if got := strings.Join(written, ""); got != "/free/taken/free/taken" {
		t.Errorf("written: %s", got)
	}
}

func TestReadsRepliesThatRepeatAControlCharacter(t *testing.T) {
	t.Parallel()
	b := mockBucket(t, "generic", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("uploads") {
			fmt.Fprint(w, `<?xml version="1.0"?><InitiateMultipartUploadResult xmlns="urn:s3">`+
				"<Key>a&#x3;&#4;\x05</Key><UploadId>i&#38;d</UploadId></InitiateMultipartUploadResult>")
			return
		}
		fmt.Fprint(w, "\n\n<Error><Key>a&#x3;</Key><Code>NoSuchUpload</Code></Error>")
	})
	b.learned.listsLossily.Store(new(false))
	upload := &entry.Upload{Key: "a\x03\x04\x05"}
	id, err := b.Begin(pace.Impatient(t.Context()), sampleTarget(upload.Key), upload)
	must(t, err)
	if id != "i&d" {
		t.Errorf("the upload's ID is %q", id)
	}
	_, err = b.Complete(pace.Impatient(t.Context()), sampleTarget(upload.Key), upload, entry.Checksum{})
	if !errors.Is(err, store.ErrNoSuchUpload) {
		t.Errorf("an error with status 200 gave %v", err)
	}
}

func TestHeadersThatAProviderCannotHold(t *testing.T) {
	t.Parallel()
	disposition := func(length int) store.Meta {
		return store.Meta{Headers: map[string]string{
			"Content-Disposition": strings.Repeat("x", length),
			"Content-Type":        "text/plain",
		}}
	}
	for _, c := range []struct {
		provider, header, flaw string
		meta                   store.Meta
	}{
		{"jd", "Content-Disposition", "has 101 bytes, and the limit is 100", disposition(101)},
		{"jd", "Content-Disposition", "", disposition(100)},
		{"aws", "Content-Disposition", "", disposition(101)},
		{"oss", "X-Amz-Meta-A_b", "underscore", store.Meta{User: map[string]string{"a_b": "c"}, Headers: disposition(1).Headers}},
	} {
		for _, drop := range []bool{false, true} {
			var sent http.Header
			b := mockBucket(t, c.provider, func(_ http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodPut {
					sent = r.Header
				}
			}, func(o *Options) { o.DropLongHeaders = drop })
			target := store.Target{Key: "a", Meta: c.meta}
			err := putSample(t, b, target)
			if c.flaw != "" && !drop {
				_, beginErr := b.Begin(t.Context(), target, &entry.Upload{})
				wantError(t, err, c.flaw, "dropLongHeaders")
				wantError(t, beginErr, c.flaw)
				continue
			}
			must(t, err)
			dropped := sent.Get(c.header) == ""
			if dropped != (c.flaw != "") || sent.Get("Content-Type") == "" {
				t.Errorf("%s, drop %t: sent %v", c.provider, drop, sent)
			}
		}
	}
}

func TestReadsGzippedObjectsAsTheyAreStored(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"gcs", "r2"} {
		b := mockBucket(t, provider, func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.Header.Get("Authorization"), "accept-encoding") {
				refuse(w, 403, "SignatureDoesNotMatch")
				return
			}
			if r.Header.Get("Accept-Encoding") == "gzip" {
				w.Header().Set("Content-Encoding", "gzip")
				fmt.Fprint(w, "stored")
			} else {
				w.Header().Set("Etag", "W/"+quoted(otherETag))
				fmt.Fprint(w, "unzipped")
			}
		})
		got := make([]byte, 6)
		must(t, b.Read(pace.Impatient(t.Context()), entry.Ref{Key: "a", ETag: otherETag}, got, 0))
		if string(got) != "stored" {
			t.Errorf("%s gave %q", provider, got)
		}
	}
}

func TestARefusedSettingIsNotWaitedOut(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status     int
		code, cure string
	}{
		{400, "InvalidStorageClass", "storageClass"},
		{400, "InvalidBucketName", "bucket's name"},
		{403, "PathStyleDomainForbidden", "addressing: virtual"},
		{400, "PublicEndpointForbidden", "addressing: domain"},
		{501, "NotImplemented", "serverSideEncryption"},
		{400, "KMS.NotFoundException", "kmsKeyId"},
		{400, "KeyTooLongError", ""}, // only this file's
	} {
		b := mockBucket(t, "generic", func(w http.ResponseWriter, _ *http.Request) { refuse(w, c.status, c.code) },
			func(o *Options) { o.ServerSideEncryption = "aws:kms" })
		err := putSample(t, b, store.Target{Key: "a", Condition: store.Condition{IfAbsent: true, JustSeen: true}})
		wantError(t, err, c.code, c.cure)
		if errors.Is(err, pace.ErrHopeless) != (c.cure != "") {
			t.Errorf("%s: %v", c.code, err)
		}
	}
}

func TestThawsFromAnArchiveTierOfIntelligentTiering(t *testing.T) {
	t.Parallel()
	b := mockBucket(t, "generic", func(w http.ResponseWriter, r *http.Request) {
		document, _ := io.ReadAll(r.Body)
		switch {
		case r.Method == http.MethodHead:
			w.Header().Set("Content-Length", "1000000")
			w.Header().Set("X-Amz-Storage-Class", "INTELLIGENT_TIERING")
			w.Header().Set("X-Amz-Archive-Status", "ARCHIVE_ACCESS")
		case r.Method == http.MethodGet:
			refuse(w, http.StatusForbidden, "InvalidObjectState")
		case strings.Contains(string(document), "Days"):
			refuse(w, http.StatusBadRequest, "InvalidArgument")
		}
	}, func(o *Options) { o.ThawTerms = ThawTerms{Tier: StandardThaw, Days: 7} })
	content, err := (&Source{Bucket: b, Filter: &filter.Filter{}, Thaw: true}).Open(t.Context(), "cold", entry.UnknownSize)
	must(t, err)
	if content.Thaw == nil || !errors.Is(content.Thaw(t.Context()), store.ErrThawing) {
		t.Error("it is not being thawed")
	}
}

func TestAWriteKeepsItsConditionThoughAnotherLearnsThatTheServerTakesNone(t *testing.T) {
	t.Parallel()
	b := mockBucket(t, "minio", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("If-Match") == "" {
			t.Error("the object was replaced with neither a condition nor a look")
		}
		refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
	})
	target := sampleTarget("a")
	target.Condition = store.Condition{IfETag: otherETag, Strict: true}
	op := b.putOperation(target, sampleBody(b.Limits().Checksum))
	send := op.send
	op.send = func(ctx context.Context, via *route) error {
		b.learned.noIfMatch.Store(true)
		return send(ctx, via)
	}
	if _, err := b.write(t.Context(), op); !errors.Is(err, store.ErrPrecondition) {
		t.Errorf("the write ended with %v", err)
	}
}
