package s3

import (
	"crypto/md5"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func TestWhichObjectsNeedAThaw(t *testing.T) {
	t.Parallel()
	for headers, want := range map[string]bool{
		"X-Amz-Storage-Class: GLACIER":            true,
		"X-Amz-Storage-Class: MAZ_ARCHIVE":        true,
		"X-Cos-Storage-Class: MAZ_DEEP_ARCHIVE":   true,
		"X-Oss-Storage-Class: DeepColdArchive":    true,
		"X-Cos-Storage-Tier: DEEP_ARCHIVE_ACCESS": true,
		"X-Cos-Storage-Tier: FREQUENT":            false,
		"X-Amz-Storage-Class: GLACIER_IR":         false,
		"X-Goog-Storage-Class: COLDLINE":          false,

		"X-Oss-Storage-Class: Archive\nX-Oss-Restore: ongoing-request=\"true\"":  true,
		"X-Oss-Storage-Class: Archive\nX-Oss-Restore: ongoing-request=\"false\"": false,
	} {
		header := http.Header{}
		for line := range strings.SplitSeq(headers, "\n") {
			name, value, _ := strings.Cut(line, ": ")
			header.Set(name, value)
		}
		if needsThaw(header) != want {
			t.Errorf("%q: want %t", headers, want)
		}
	}
}

func TestAThawHasItsTierAndDaysInTheProvidersWords(t *testing.T) {
	t.Parallel()
	for provider, tier := range map[string]string{
		"aws": "<GlacierJobParameters><Tier>Expedited</Tier></GlacierJobParameters>",
		"cos": "<CASJobParameters><Tier>Expedited</Tier></CASJobParameters>",
	} {
		var documents []string
		b := mockBucket(t, provider, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				refuse(w, http.StatusForbidden, "InvalidObjectState")
				return
			}
			document, _ := io.ReadAll(r.Body)
			documents = append(documents, string(document))
			if sum := md5.Sum(document); r.Header.Get("Content-Md5") != base64.StdEncoding.EncodeToString(sum[:]) {
				t.Errorf("%s: the checksum is not that of %s", provider, document)
			}
			refuse(w, http.StatusBadRequest, "InvalidArgument") // as for an object in DEEP_ARCHIVE
		}, func(o *Options) { o.ThawTerms = ThawTerms{Tier: ExpeditedThaw, Days: 2} })
		err := (&Source{Bucket: b, Thaw: true}).thaw(t.Context(), &objectBytes{bucket: b, object: entry.Ref{Key: "a", ETag: otherETag}})
		wantError(t, err, "set thawTier: standard")
		if !strings.Contains(documents[0], tier) || !strings.Contains(documents[0], "<Days>2</Days>") {
			t.Errorf("%s was sent %s", provider, documents[0])
		}
	}
}

func TestOSSIsAskedForKMSInItsOwnWords(t *testing.T) {
	t.Parallel()
	pair := newRequestPair(t, withStorageSettings, func(o *Options) { o.Provider = "oss" })
	for name, write := range pair.waysToWrite(t, store.Target{Key: "a"}) {
		sent := pair.firstRequestOf(t, write)
		if sent[encryptionHeader] != "KMS" || sent["X-Oss-Server-Side-Encryption-Key-Id"] != "key" {
			t.Errorf("%s sent %q", name, sent)
		}
	}
}
