package buckets

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// unsoundServer lists what it is told to, and holds the same bytes under every key.
type unsoundServer struct {
	listing func(prefix string) string
	header  http.Header // of every object, in place of the true ones
	url     string
}

const (
	unsoundSource = "s3://bucket/p"
	unsoundBytes  = "../outside"
)

func (s *unsoundServer) Endpoint() string { return s.url }
func (s *unsoundServer) Provider() string { return "generic" }

func (s *unsoundServer) agent(t *testing.T) *rig.Agent {
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return rig.NewAgent(t, s)
}

func (s *unsoundServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case rig.IsReserved(r.URL.Query().Get("prefix")):
		fmt.Fprint(w, "<ListBucketResult></ListBucketResult>")
	case r.URL.Query().Has("prefix"):
		fmt.Fprintf(w, "<ListBucketResult><EncodingType>url</EncodingType>%s</ListBucketResult>",
			s.listing(r.URL.Query().Get("prefix")))
	case strings.HasSuffix(r.URL.Path, "/"):
		w.WriteHeader(http.StatusNotFound)
	default:
		w.Header().Set("Etag", `"etag"`)
		maps.Copy(w.Header(), s.header)
		if r.Method == http.MethodGet || s.header == nil {
			_, _ = io.WriteString(w, unsoundBytes)
		}
	}
}

func unsoundObject(key string, size int64) string {
	return fmt.Sprintf("<Contents><Key>%s</Key><Size>%d</Size><ETag>etag</ETag></Contents>", url.QueryEscape(key), size)
}

// unsoundKeys lists them as they are, repeats included, and ignores the delimiter.
func unsoundKeys(keys ...string) func(string) string {
	return func(prefix string) (listing string) {
		for _, key := range keys {
			if strings.HasPrefix(key, prefix) {
				listing += unsoundObject(key, int64(len(unsoundBytes)))
			}
		}
		return listing
	}
}

func TestAnUnsoundListingFailsEveryCommand(t *testing.T) {
	t.Parallel()
	const sameToken = "<IsTruncated>true</IsTruncated><NextContinuationToken>t</NextContinuationToken>"
	for cause, listing := range map[string]string{
		"not under the prefix":   unsoundObject("q/f", 1),
		"longer than 4096 bytes": unsoundObject("p/"+strings.Repeat("a/", 2048), 1),
		"a size of -5 bytes":     unsoundObject("p/f", -5),
		"pages do not advance":   sameToken + unsoundObject("p/f", 1),
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			agent := (&unsoundServer{listing: func(string) string { return listing }}).agent(t)
			agent.Run("sync", "--once", unsoundSource, rig.Dir(t)).WantExit(3).WantStderr(cause, "agent check")
			agent.Run("verify", unsoundSource, rig.Dir(t)).WantExit(3).WantStderr(cause, "agent check")
			if listed := agent.Run("list", unsoundSource).WantExit(1).WantStderr(cause, "agent check"); listed.Stdout != "" {
				t.Errorf("a list was written: %s", listed.Stdout)
			}
			view := agent.Mount(unsoundSource)
			if names, err := os.ReadDir(view.Root); err == nil {
				t.Errorf("the view has %v", names)
			}
			view.Process.AwaitOutput(cause)
		})
	}
}

func TestUnsoundKeysLeadNowhere(t *testing.T) {
	t.Parallel()
	unfit := []string{"p/../escaped", "p//absolute", "p/a//b", "p/.", "p/nul\x00"}
	agent := (&unsoundServer{listing: unsoundKeys(append(unfit, "p/d/twice", "p/d/twice", "p/link.rclonelink")...)}).agent(t)
	want := rig.Files{}
	wantInParent := rig.Files{}
	for _, path := range []string{"%2E%2E/escaped", "%/absolute", "a/%/b", "%2E", "nul%00", "d/twice", "link.rclonelink"} {
		want[path] = unsoundBytes
		wantInParent["out/"+path] = unsoundBytes
	}
	parent := rig.NewTree(t, rig.Files{"outside/": ""})
	agent.Sync(unsoundSource, parent.Path("out")).WantExit(0).WantCounts(rig.Counts{OK: len(want)})
	parent.WantFiles(wantInParent)
	agent.Run("verify", unsoundSource, parent.Path("out")).WantExit(0)
	if lines := strings.Count(agent.Run("list", unsoundSource).WantExit(0).Stdout, "\n"); lines != len(want) {
		t.Errorf("the list has %d lines", lines)
	}
	agent.Mount(unsoundSource).WantFiles(want)
}

func TestARestoredLinkLeadsNoLaterKeyOutside(t *testing.T) {
	t.Parallel()
	bucket := rig.NewFakeBucket(t)
	parent := rig.NewTree(t, rig.Files{"outside/": ""})
	agent := rig.NewAgent(t, bucket)
	bucket.Put("p/link.rclonelink", "../outside")
	agent.Sync(bucket.URL("p"), parent.Path("out")).WantExit(0)
	bucket.PutWithMetadata("p/link/below", "x", map[string]string{"mode": "0100644"})
	bucket.Put("p/nul.rclonelink", "a\x00b")
	agent.Sync(bucket.URL("p"), parent.Path("out")).
		WantExit(3).WantCounts(rig.Counts{OK: 2, Fail: 1}).WantStdout("its bytes are no path")
	rig.TreeAt(t, parent.Path("outside")).WantFiles(rig.Files{})
	rig.WantEqual(t, "the later key's file", parent.Files()["out/link/below"], "x")
}

func TestUnsoundHeadersFailTheirObject(t *testing.T) {
	t.Parallel()
	for cause, header := range map[string]http.Header{
		"no size":                             {},
		"a size of 9223372036854775807 bytes": {"Content-Length": {"9223372036854775807"}},
		"no ETag":                             {"Content-Length": {"1000000"}, "Etag": nil},
	} {
		server := &unsoundServer{listing: func(string) string { return unsoundObject("p/f", 1e6) }, header: header}
		server.agent(t).Sync(unsoundSource, rig.Dir(t)).WantExit(3).WantCounts(rig.Counts{Fail: 1}).WantStdout(cause)
	}

	absurd := http.Header{}
	for name, value := range map[string]string{
		"mtime": "9223372036854775807.9", "mode": "0100666", "uid": "-1", "sync-xattrs": "AAAA",
		"sync-path": "Li4vLi4veA==", "long": strings.Repeat("x", 500_000),
	} {
		absurd.Set("X-Amz-Meta-"+name, value)
	}
	parent := rig.NewTree(t, nil)
	server := &unsoundServer{listing: unsoundKeys("p/f"), header: absurd}
	server.agent(t).Sync(unsoundSource, parent.Path("out")).WantExit(0).WantStdout("xattrs_dropped")
	if info, err := os.Stat(parent.Path("out/f")); err != nil || info.Mode() != 0o600 || len(parent.Files()) != 1 {
		t.Errorf("restored as %v, %v", info, err)
	}
}

func TestAKeyThatAProxyRewritesStopsNothingElse(t *testing.T) {
	t.Parallel()
	bucket := rig.NewFakeBucket(t)
	for _, key := range []string{"p/a//b", "p/c/./d", "p/../climbs", "p/good"} {
		bucket.Put(key, "")
	}
	proxy := rig.NewProxy(t, bucket)
	proxy.On(s3op.PutObject).Key("q/a//b").Do(rig.Fail(http.StatusForbidden, "SignatureDoesNotMatch"))
	proxy.On(s3op.PutObject).Key("q/c/./d").Do(rig.Fail(http.StatusMovedPermanently, ""))
	rig.NewAgent(t, proxy).Sync(bucket.URL("p"), bucket.URL("q")).WantExit(3).WantCounts(rig.Counts{OK: 1, Fail: 3}).
		WantStdout("rewrites this one's key", "leads out of the prefix")
}

// Each of the real servers refuses or rewrites some of these, and has no profile here.
func TestAKeyThatTheServerRewritesIsNeitherOKNorReplacesAnother(t *testing.T) {
	t.Parallel()
	source := rig.NewFakeBucket(t)
	destination := rig.NewBucket(t)
	agent := rig.NewAgent(t, nil)
	job := append(rig.CopyArgs(source, source, destination, destination),
		"-D", "remotes.new.provider=generic", "-D", "overwrite=always")
	source.Put("p/a/b", "the first")
	agent.Sync(job...).WantExit(0)
	odd := []string{"a//b", `a\b`, "x/../a/b", "/a/b", "new/./c", "new//e", `new\d`}
	for _, key := range odd {
		source.Put("p/"+key, key)
	}
	for range 2 {
		result := agent.Sync(job...).WantExit(3)
		held := destination.Keys("q/")
		lacking := slices.DeleteFunc(slices.Clone(odd), func(key string) bool { return slices.Contains(held, "q/"+key) })
		if result.Summary().Fail != len(lacking) || destination.Get("q/a/b") != "the first" {
			t.Errorf("%d failed, and the destination has %q, with %q in a/b", result.Summary().Fail, held, destination.Get("q/a/b"))
		}
	}
}
