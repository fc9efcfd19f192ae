package lists

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/web"
)

func TestURLsArriveFromEveryKindOfServer(t *testing.T) {
	t.Parallel()
	large := rig.Random(1, 9*rig.MiB)
	medium := rig.Random(2, 300*rig.KiB)
	site := web.Serve(t, web.Routes{
		"/ranged":    web.File("v1", large),
		"/unnamed":   web.File("", medium),
		"/a%20b.txt": web.File("v1", "small"),
		"/empty":     web.File("v1", ""),
		"/moved":     http.RedirectHandler("/a%20b.txt", http.StatusFound).ServeHTTP,
		"/deaf": func(w http.ResponseWriter, r *http.Request) {
			r.Header.Del("Range")
			web.File("v1", large)(w, r)
		},
		"/fickle": func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Range") != "bytes=0-65535" {
				r.Header.Del("Range")
			}
			web.File("v1", medium)(w, r)
		},
		"/askew": func(w http.ResponseWriter, r *http.Request) {
			if asked := r.Header.Get("Range"); asked != "bytes=0-65535" && asked != "" {
				r.Header.Set("Range", "bytes=1-")
			}
			web.File("v1", medium)(w, r)
		},
		"/chunked": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, medium) },
		"/packed": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "br")
			_, _ = io.WriteString(w, "left as it is")
		},
	})
	bucket := rig.NewBucket(t)
	agent := rig.NewAgent(t, bucket)
	list := agent.WriteList(site+"/ranged", site+"/unnamed", site+"/a%20b.txt", site+"/empty",
		site+"/moved\tother/name", site+"/deaf", site+"/fickle", site+"/askew", site+"/chunked", site+"/packed")

	agent.Sync(list, bucket.URL("web")).WantExit(0).WantCounts(rig.Counts{OK: 10})
	bucket.WantFiles("web", rig.Files{
		"ranged": large, "unnamed": medium, "a b.txt": "small", "empty": "", "other/name": "small",
		"deaf": large, "fickle": medium, "askew": medium, "chunked": medium, "packed": "left as it is",
	})
	if got := *bucket.Head("web/a b.txt").ContentType; !strings.HasPrefix(got, "text/plain") {
		t.Errorf("the Content-Type is %q", got)
	}
	agent.Sync(list, bucket.URL("web")).WantExit(0).WantCounts(rig.Counts{Skip: 10})
	agent.Run("verify", list, bucket.URL("web")).WantExit(0).WantStdout("same 10")
}

func rawReply(reply func() string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(conn, reply())
			conn.Close()
		}
	}
}

func TestURLsThatGiveSomethingElseMakeNoObjectAndLeakNothing(t *testing.T) {
	t.Parallel()
	const secret = "hush1234"
	var cuts atomic.Int64
	var referer atomic.Value
	site := web.Serve(t, web.Routes{
		"/moved": http.RedirectHandler("/good?sig="+secret, http.StatusFound).ServeHTTP,
		"/good": func(w http.ResponseWriter, r *http.Request) {
			referer.Store(r.Referer())
			web.File("v1", "good")(w, r)
		},
		"/denied":    func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.String(), http.StatusForbidden) },
		"/nothing":   func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) },
		"/loop":      http.RedirectHandler("/loop?sig="+secret, http.StatusFound).ServeHTTP,
		"/photo.jpg": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>Please log in</html>") },
		"/short":     rawReply(func() string { return "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nonly this" }),
		"/unended":   rawReply(func() string { return "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nonly\r\n" }),
		"/unframed":  rawReply(func() string { return "HTTP/1.0 200 OK\r\n\r\n" + strings.Repeat("x", int(cuts.Add(1))) }),
	})
	bucket := rig.NewBucket(t)
	agent := rig.NewAgent(t, bucket)
	lines := []string{site + "/100%?sig=" + secret, "key\t" + site + "/good?sig=" + secret}
	for _, name := range []string{"moved", "absent", "denied", "nothing", "loop", "photo.jpg", "short", "unended", "unframed"} {
		lines = append(lines, strings.Replace(site, "//", "//user:"+secret+"@", 1)+"/"+name+"?sig="+secret)
	}
	list := agent.WriteList(lines...)

	result := agent.Sync("-v", list, bucket.URL("web")).WantExit(3).WantCounts(rig.Counts{OK: 1, Fail: 10}).
		WantStdout("404 Not Found", "403 Forbidden", "204 No Content",
			"cut short", "web page", "two downloads differ", "line 1 of list.txt")
	bucket.WantFiles("web", rig.Files{"moved": "good"})
	seen := result.Stdout + result.Stderr + referer.Load().(string)
	for _, args := range [][]string{
		{"status", "--failed"}, {"list", list}, {"list", "--json", list}, {"verify", list, bucket.URL("web")},
		{"verify", "--deep", "--report", "/dev/stdout", list, bucket.URL("web")},
	} {
		result = agent.Run(args...)
		seen += result.Stdout + result.Stderr
	}
	if strings.Contains(seen, secret) {
		t.Errorf("the signature shows in:\n%s", seen)
	}
	for name, content := range rig.TreeAt(t, agent.State).Files() {
		if strings.Contains(content, secret) {
			t.Errorf("the signature is in the state's %s", name)
		}
	}
}

func TestURLsReplacedMidwayAreNeverMixed(t *testing.T) {
	t.Parallel()
	before := rig.Random(1, 9*rig.MiB)
	after := rig.Random(2, 9*rig.MiB)
	var requests atomic.Int64
	site := web.Serve(t, web.Routes{"/f": func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("If-Match") // only the reply tells
		if requests.Add(1) <= 2 {
			web.File("v1", before)(w, r)
		} else {
			web.File("v2", after)(w, r)
		}
	}})
	bucket := rig.NewBucket(t)
	agent := rig.NewAgent(t, bucket)
	agent.Sync(agent.WriteList(site+"/f"), bucket.URL("web")).WantExit(0)
	bucket.WantFiles("web", rig.Files{"f": after})
}

func TestURLsResumeUnderAFreshSignature(t *testing.T) {
	t.Parallel()
	body := rig.Random(1, 9*rig.MiB)
	var ranges sync.Map
	site := web.Serve(t, web.Routes{"/f": func(w http.ResponseWriter, r *http.Request) {
		ranges.Store(r.Header.Get("Range"), true)
		web.File("v1", body)(w, r)
	}})
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	agent := rig.NewAgent(t, proxy)
	hold := proxy.On(s3op.CompleteMultipartUpload).Hold()
	run := agent.Start("sync", "--once", agent.WriteList(site+"/f?X-Amz-Signature=1"), bucket.URL("web"))
	run.KillAt(hold, 1)
	ranges.Clear()

	agent.Sync(agent.WriteList(site+"/f?X-Amz-Signature=2"), bucket.URL("web")).WantExit(0)
	bucket.WantFiles("web", rig.Files{"f": body})
	for asked := range ranges.Range {
		if asked != "bytes=0-65535" {
			t.Errorf("%q was fetched again", asked)
		}
	}
}

func TestURLsFollowTheListAndDeleteOnlyWhatLeftIt(t *testing.T) {
	t.Parallel()
	var broken atomic.Bool
	site := web.Serve(t, web.Routes{"/": func(w http.ResponseWriter, r *http.Request) {
		if broken.Load() && r.URL.Path == "/gone" {
			http.NotFound(w, r)
			return
		}
		web.File("same", strings.Repeat(r.URL.Query().Get("id"), 70_000))(w, r)
	}})
	body := func(id string) string { return strings.Repeat(id, 70_000) }
	bucket := rig.NewBucket(t)
	agent := rig.NewAgent(t, bucket)
	mirror := func(lines ...string) rig.Result {
		return agent.Sync("-D", "deletes=mirror", "--exclude", "*.tmp", agent.WriteList(lines...), bucket.URL("web"))
	}
	mirror(site+"/a?id=1", site+"/a?id=1", site+"/gone?id=2", site+"/dropped?id=3",
		site+"/x.tmp", site+"/twice?id=4", site+"/twice?id=5").
		WantExit(3).
		WantCounts(rig.Counts{OK: 3, Fail: 1, ConditionNotMatch: 1}).WantStdout("line 6 of list.txt and line 7 of list.txt")

	broken.Store(true)
	mirror(site+"/a?id=6", site+"/gone?id=2", "mangled/dropped").WantExit(3)
	bucket.WantFiles("web", rig.Files{"a": body("6"), "gone": body("2"), "dropped": body("3")})
	mirror(site+"/a?id=6", site+"/gone?id=2").WantExit(3)
	bucket.WantFiles("web", rig.Files{"a": body("6"), "gone": body("2")})
}

func TestURLsComeFromAFolderOfListsIntoADirectory(t *testing.T) {
	t.Parallel()
	site := web.Serve(t, web.Routes{"/": web.File("v1", "body")})
	lists := rig.NewTree(t, rig.Files{"one.txt": site + "/files/a?sig=1", "more/two.txt": site + "/files/b/c", ".DS_Store": "\x00"})
	copied := rig.NewTree(t, nil)
	agent := rig.NewAgent(t, nil)
	args := []string{"-D", fmt.Sprint("listStrip=", len(site+"/files/")), "urls:" + lists.Root, copied.Root}
	agent.Sync(args...).WantExit(0)
	copied.WantFiles(rig.Files{"a": "body", "b/c": "body"})
	agent.Run(append([]string{"verify"}, args...)...).WantExit(0).WantStdout("same 2", "extra 0")
}

func TestURLsListsOfPathsStayInside(t *testing.T) {
	t.Parallel()
	outside := rig.NewTree(t, rig.Files{"secret": "secret"})
	source := rig.NewTree(t, rig.Files{
		"a": "1", "#b": "2", "d/c": "3", "unlisted": "4", "private/p": "5", "out.rclonelink": outside.Root,
	})
	bucket := rig.NewBucket(t)
	agent := rig.NewAgent(t, bucket)

	list := agent.WriteList(".", "./a", "#b", "# a comment", "d", source.Path("d/c"),
		"private/p", "typo", "out/secret", "../x", outside.Path("secret"))
	args := []string{"-D", "listBase=" + source.Root, "--exclude", source.Path("private"), list, bucket.URL("based")}
	agent.Sync(args...).WantExit(3).
		WantCounts(rig.Counts{OK: 3, ConditionNotMatch: 1, Fail: 4}).WantStdout("is not there", "leads out of listBase")
	bucket.WantFiles("based", rig.Files{"a": "1", "#b": "2", "d/c": "3"})
	source.Write(rig.Files{"a": "9"})
	agent.Sync(args...).WantCounts(rig.Counts{OK: 1, Skip: 2, ConditionNotMatch: 1, Fail: 4})

	source.Chmod("private", 0o700)
	copied := rig.NewTree(t, nil)
	agent.Sync("-D", "listBase="+source.Root, agent.WriteList("private/p", "typo/x"), copied.Root).
		WantCounts(rig.Counts{OK: 1, Fail: 1})
	if info, err := os.Stat(copied.Path("private")); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the private folder is %v, %v", info, err)
	}

	list = agent.WriteList(source.Path("a")+"\ta", source.Path("private/p")+"\tp", agent.State+"/x\tstate")
	agent.Sync("--exclude", source.Path("private"), list, bucket.URL("absolute")).
		WantExit(0).WantCounts(rig.Counts{OK: 1, ConditionNotMatch: 2})
	agent.Sync("-D", "symlinks=follow", list, bucket.URL("absolute")).WantExit(1).WantStderr("listBase")

	site := web.Serve(t, web.Routes{"/": web.File("v1", "body")})
	agent.Sync(agent.WriteList(site+"/a", outside.Path("secret")), bucket.URL("mixed")).WantExit(3).WantStdout("a list of its own")
	bucket.WantFiles("mixed", rig.Files{"a": "body"})
}

func TestURLsListIsReadAgainByTheAgent(t *testing.T) {
	t.Parallel()
	site := web.Serve(t, web.Routes{"/": web.File("v1", "body")})
	bucket := rig.NewBucket(t)
	agent := rig.NewAgent(t, bucket)
	daemon := agent.Start("sync", agent.WriteList(site+"/a"), bucket.URL("web"))
	bucket.AwaitFiles("web", rig.Files{"a": "body"})
	agent.WriteList(site+"/a", site+"/b")
	agent.Run("rescan").WantExit(0)
	bucket.AwaitFiles("web", rig.Files{"a": "body", "b": "body"})
	daemon.Stop().WantExit(0)
}
