package s3

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func TestWhichClassAndEncryptionAWriteAsksFor(t *testing.T) {
	t.Parallel()
	const kept, catalog = entry.KeptFolder + "a", entry.CatalogFolder + "a"
	own := store.Storage{Class: "GLACIER_IR", Encryption: "aws:kms", KMSKeyID: "old"}
	job := store.Storage{Class: "STANDARD_IA", Encryption: "AES256"}
	for name, test := range map[string]struct {
		key            entry.Key
		job, had, want store.Storage
		given, lost    string
	}{
		"its own stay":              {key: "a", had: own, want: own},
		"the job's win":             {key: "a", job: job, had: own, want: job},
		"unless it is set aside":    {key: kept, job: job, had: own, want: own},
		"a rule beats the job":      {key: "a", job: job, given: "ARCHIVE", want: store.Storage{Class: "GLACIER", Encryption: "AES256"}},
		"a catalog has no class":    {key: catalog, job: store.Storage{Class: "GLACIER"}, had: store.Storage{Class: "GLACIER_IR", Imported: true}},
		"a copy has its original's": {key: "a", had: store.Storage{Class: "ONEZONE_IA", Imported: true}, want: store.Storage{Class: "ONEZONE_IA"}},
		"but is not archived":       {key: "a", had: store.Storage{Class: "GLACIER", Imported: true}, lost: "storage class GLACIER"},
	} {
		var asked store.Storage
		b := mockBucket(t, "aws", func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPut {
				asked = store.Storage{Class: r.Header.Get(classHeader), Encryption: r.Header.Get(encryptionHeader), KMSKeyID: r.Header.Get(kmsKeyHeader)}
			}
			w.Header().Set(classHeader, asked.Class)
			w.Header().Set(encryptionHeader, asked.Encryption)
		}, func(o *Options) {
			o.StorageClass = test.job.Class
			o.ServerSideEncryption = test.job.Encryption
		})
		meta := store.Meta{User: map[string]string{}, Storage: test.had}
		meta.Give(store.Given{StorageClass: test.given})
		written, err := b.Put(t.Context(), store.Target{Key: test.key, Meta: meta}, sampleBody(entry.CRC64NVME))
		must(t, err)
		if lost := fmt.Sprint(written.Dropped); asked != test.want || lost != "["+test.lost+"]" {
			t.Errorf("%s: asked for %+v and lost %s", name, asked, lost)
		}
	}
}

func TestAServerWithoutTagsIsOfferedThemOnceAndKeepsItsConditions(t *testing.T) {
	t.Parallel()
	var offers, conditional int
	b := mockBucket(t, "r2", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodHead:
			w.WriteHeader(http.StatusNotFound)
		case r.Header.Get(tagsHeader) != "":
			offers++
			w.WriteHeader(http.StatusNotImplemented)
			_, _ = io.WriteString(w, "<Error><Code>NotImplemented</Code><Message>Header 'x-amz-tagging' not implemented</Message></Error>")
		case r.Header.Get("If-None-Match") != "":
			conditional++
		}
	})
	for range 2 {
		target := store.Target{Key: "a", Meta: store.Meta{Tags: store.Tags{"a": "b"}}, Condition: store.Condition{IfAbsent: true}}
		written, err := b.Put(t.Context(), target, sampleBody(entry.MD5))
		must(t, err)
		if !slices.Equal(written.Dropped, []string{"tags"}) {
			t.Errorf("dropped %q", written.Dropped)
		}
	}
	if offers != 1 || conditional != 2 {
		t.Errorf("%d offers of tags, and %d conditional writes", offers, conditional)
	}
}

func TestTagsAreAskedForOnlyWhereTheServerMayNotCountThem(t *testing.T) {
	t.Parallel()
	const tagging = "<Tagging><TagSet><Tag><Key>a</Key><Value>b</Value></Tag></TagSet></Tagging>"
	for name, test := range map[string]struct {
		provider, answer string
		requests, tags   int
	}{
		"it counts them":        {provider: "aws", answer: tagging},
		"it may not":            {provider: generic, answer: tagging, requests: 2, tags: 2},
		"it has none":           {provider: generic, answer: "<Error><Code>NotImplemented</Code></Error>", requests: 1},
		"it returns the object": {provider: generic, answer: "bytes", requests: 1},
	} {
		var requests, tags int
		b := mockBucket(t, test.provider, func(w http.ResponseWriter, r *http.Request) {
			if !r.URL.Query().Has("tagging") {
				return
			}
			requests++
			if rootElement([]byte(test.answer)) == "Error" {
				w.WriteHeader(http.StatusNotImplemented)
			}
			_, _ = io.WriteString(w, test.answer)
		})
		for range 2 {
			head, err := b.Head(t.Context(), "a")
			must(t, err)
			must(t, head.Meta.LoadTags(t.Context()))
			tags += len(head.Meta.Tags) + len(head.Meta.Lost)
		}
		if requests != test.requests || tags != test.tags {
			t.Errorf("%s: %d requests gave %d tags", name, requests, tags)
		}
	}
}

func TestAmazonGetsTextThatIsNotASCIIAsAnEncodedWord(t *testing.T) {
	t.Parallel()
	var sent string
	b := mockBucket(t, "aws", func(w http.ResponseWriter, r *http.Request) {
		sent += r.Header.Get("X-Amz-Meta-Note")
		w.Header().Set("X-Amz-Meta-Note", "=?UTF-8?Q?=C3=A9?=")
	})
	written, err := b.Put(t.Context(), store.Target{Key: "a", Meta: store.Meta{User: map[string]string{"note": "é"}}}, sampleBody(entry.CRC64NVME))
	must(t, err)
	if sent != "=?UTF-8?B?w6k=?=" || written.Dropped != nil {
		t.Errorf("sent %q, and dropped %q", sent, written.Dropped)
	}
}
