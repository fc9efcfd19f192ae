package verify

import (
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// wantVerify runs verify, and wants exactly these paths reported, each with its last status.
func wantVerify(t *testing.T, agent *rig.Agent, exit int, want map[string]string, args ...string) rig.Result {
	t.Helper()
	result := agent.Run(append([]string{"verify", "--json"}, args...)...)
	got := map[string]string{}
	for _, line := range rig.Lines[struct{ Path, Status string }](result, "file") {
		got[line.Path] = line.Status
	}
	if !maps.Equal(got, want) {
		t.Errorf("verify %q reported %q, want %q\n%s", args, got, want, result.Stdout)
	}
	return result.WantExit(exit)
}

// editUnnoticeably changes the last byte of a file, and leaves its size and time as they were.
func editUnnoticeably(t *testing.T, tree *rig.Tree, name string) {
	t.Helper()
	before, err := os.Stat(tree.Path(name))
	rig.Must(t, err)
	body := []byte(tree.Files()[name])
	body[len(body)-1]++
	tree.Write(rig.Files{name: string(body)})
	tree.SetModTime(name, before.ModTime())
}

func TestVerifyFindsAndRepairsEveryKindOfFault(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{
		"same": "1", "lost": "2", "damaged": "3", "edited": "4", "grown": "5", "zero": "", "bad\xff": "6",
		"large": rig.Random(1, 9*rig.MiB), "link.rclonelink": "same", "empty/": "", "x.tmp": "7",
	})
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	agent := rig.NewAgent(t, proxy)
	stateless := rig.NewAgent(t, proxy)
	job := []string{"--exclude", "*.tmp", source.Root, bucket.URL("b")}
	agent.Sync(job...).WantExit(0)
	proxy.ClearLog()
	wantVerify(t, agent, 0, nil, job...).WantStdout(`"same":9`, `"excluded":1`, `"verified":true`)
	if n := proxy.Count(s3op.HeadObject, s3op.GetObject); n > 1 { // some servers list no markers
		t.Errorf("%d requests besides the listing", n)
	}
	wantVerify(t, stateless, 0, nil, job...)
	wantVerify(t, stateless, 0, nil, append(job, "--deep")...)
	if _, err := os.Stat(stateless.State); err == nil {
		t.Error("verify made a state")
	}

	bucket.Delete("b/lost")
	bucket.Delete("b/empty/")
	bucket.PutWithMetadata("b/damaged", "X", bucket.Head("b/damaged").Metadata)
	bucket.Put("b/extra", "8")
	bucket.Put("b/extra.tmp", "9")
	source.Write(rig.Files{"grown": "55"})
	editUnnoticeably(t, source, "edited")
	editUnnoticeably(t, source, "large")
	want := map[string]string{
		"lost": "missing", "empty/": "missing", "extra": "extra",
		"damaged": "different", "edited": "different", "grown": "different", "large": "different",
	}
	saved := agent.Home + "/report"
	result := wantVerify(t, agent, 3, want, append(job, "--report", saved)...)
	report, err := os.ReadFile(saved)
	rig.Must(t, err)
	for line := range strings.Lines(result.Stdout) {
		if !strings.Contains(string(report), line) {
			t.Errorf("the report lacks %s", line)
		}
	}
	wantVerify(t, stateless, 3, want, append(job, "--deep")...)

	for path := range maps.Keys(want) {
		want[path] = "repaired"
	}
	want["extra"] = "extra"
	proxy.ClearLog()
	wantVerify(t, agent, 0, want, append(job, "--repair")...).WantStdout(`"repaired":6`, `"proofs":{"bytes":`)
	if n := len(proxy.On(s3op.PutObject).Key("b/same").Requests()); n > 0 {
		t.Error("the repair sent a file that was right")
	}
	wantVerify(t, stateless, 0, map[string]string{"extra": "extra"}, append(job, "--deep")...)
	wantVerify(t, stateless, 3, map[string]string{"extra": "extra"}, append(job, "-D", "deletes=mirror")...)
	agent.Sync(job...).WantExit(0).WantCounts(rig.Counts{Skip: 9, ConditionNotMatch: 1})
}

func TestVerifySaysWhatItCouldNotCompare(t *testing.T) {
	t.Parallel()
	files := rig.Files{"small": "1", "large": rig.Random(1, 2*rig.MiB), "locked": "2", "shut/f": "3"}
	source := rig.NewTree(t, files)
	bucket := rig.NewBucket(t)
	bucket.PutFiles("b", files)
	source.Chmod("locked", 0)
	source.Chmod("shut", 0)
	// As with encryption by KMS: ETags that only look like MD5s, and no checksums.
	opaque := strings.Repeat("ab", 16)
	etags := regexp.MustCompile(`[0-9a-f]{32}`)
	proxy := rig.NewProxy(t, bucket)
	proxy.On(s3op.ListObjects).Do(rig.RewriteReply(func(r *rig.Reply) { r.Body = etags.ReplaceAll(r.Body, []byte(opaque)) }))
	proxy.On(s3op.HeadObject, s3op.GetObject).Do(rig.IgnoreHeaders("If-Match"), rig.RewriteReply(func(r *rig.Reply) {
		r.Header.Set("ETag", `"`+opaque+`"`)
		r.Header.Del("X-Amz-Checksum-Crc64nvme")
	}))
	agent := rig.NewAgent(t, proxy).Unprivileged()

	want := map[string]string{"large": "unverified", "locked": "unverified", "shut/": "unverified"}
	wantVerify(t, agent, 3, want, source.Root, bucket.URL("b")).WantStdout("--deep")
	want["small"] = "different"
	want["large"] = "different" // they have no modes
	wantVerify(t, agent, 3, want, "--deep", source.Root, bucket.URL("b")).WantStdout("its bytes are the same")
}

func TestVerifyDeepSeesWhatChecksumsCannot(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"rotten": rig.Random(1, 300*rig.KiB), "opened": "2"})
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	agent := rig.NewAgent(t, proxy)
	agent.Sync(source.Root, bucket.URL("b")).WantExit(0)
	source.Chmod("opened", 0o600)
	proxy.On(s3op.GetObject).Key("b/rotten").Times(2).Do(rig.FlipReplyByte())

	wantVerify(t, agent, 0, nil, source.Root, bucket.URL("b"))
	wantVerify(t, agent, 3, map[string]string{"rotten": "different", "opened": "different"}, "--deep", source.Root, bucket.URL("b"))
	proxy.ClearLog()
	wantVerify(t, agent, 0, map[string]string{"rotten": "repaired", "opened": "repaired"},
		"--deep", "--repair", source.Root, bucket.URL("b"))
	if puts := proxy.On(s3op.PutObject).Key("b/rotten").Requests(); len(puts) != 1 {
		t.Errorf("the damaged object was sent %d times", len(puts))
	}
}

func TestVerifyPassesNothingThatItCannotSee(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "1", "disk/": ""})
	unmount := rig.Tmpfs(t, source.Path("disk"), rig.MiB)
	source.Write(rig.Files{"disk/b": "2"})
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	agent := rig.NewAgent(t, proxy)
	agent.Sync(source.Root, bucket.URL("b")).WantExit(0)
	unmount()

	wantVerify(t, agent, 3, map[string]string{"disk/": "unverified"}, source.Root, bucket.URL("b"))
	agent.Run("verify", rig.Dir(t), bucket.URL("b")).WantExit(3).WantStderr("the source has no files")
	agent.Run("verify", source.Path("typo"), bucket.URL("b")).WantExit(1).WantStderr("is not there")
	proxy.On(s3op.ListObjects).Do(rig.Fail(403, "AccessDenied"))
	wantVerify(t, agent, 3, nil, "--exclude", "disk", source.Root, bucket.URL("b")).
		WantStdout(`"verified":false`).WantStderr("AccessDenied")
}

func TestVerifyRunsBesideTheAgentButRepairsAlone(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "1"})
	bucket := rig.NewBucket(t)
	agent := rig.NewAgent(t, bucket)
	daemon := agent.Start("sync", source.Root, bucket.URL("b"))
	bucket.AwaitTree("b", source)
	agent.Run("verify", source.Root, bucket.URL("b")).WantExit(0).WantStdout("same 1")
	agent.Run("verify", "--repair", source.Root, bucket.URL("b")).WantExit(1).WantStderr("another agent")
	daemon.Stop()

	bucket.Put("b/a", "theirs")
	wantVerify(t, agent, 3, map[string]string{"a": "different"}, "--repair", "-D", "overwrite=never", source.Root, bucket.URL("b"))
	bucket.WantFiles("b", rig.Files{"a": "theirs"})
}

func TestVerifyComparesBucketsAndDirectoriesInAnyPair(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{
		"a": "1", "d/b": "2", "bad\xff": "3", "link.rclonelink": "a", "empty/": "", "large": rig.Random(1, 2*rig.MiB),
	})
	bucket := rig.NewBucket(t)
	agent := rig.NewAgent(t, bucket)
	agent.Sync(source.Root, bucket.URL("from")).WantExit(0)

	between := []string{bucket.URL("from"), bucket.URL("to")}
	agent.Sync(between...).WantExit(0)
	wantVerify(t, agent, 0, nil, append(between, "--deep")...)
	bucket.Put("to/a", "X")
	bucket.Delete("to/d/b")
	wantVerify(t, rig.NewAgent(t, bucket), 3, map[string]string{"a": "different", "d/b": "missing"}, between...)
	wantVerify(t, agent, 0, map[string]string{"a": "repaired", "d/b": "repaired"}, append(between, "--repair")...)

	for from, link := range map[string]string{source.Root: "link", bucket.URL("from"): "link.rclonelink"} {
		copied := rig.NewTree(t, nil)
		agent.Sync(from, copied.Root).WantExit(0)
		wantVerify(t, agent, 0, nil, "--deep", from, copied.Root)
		editUnnoticeably(t, copied, "large")
		copied.Remove("d/b")
		copied.Remove("link")
		copied.Write(rig.Files{"link": "a", "extra": "4"})
		wantVerify(t, agent, 3, map[string]string{
			"large": "different", link: "different", "d/b": "missing", "extra": "extra",
		}, from, copied.Root)
		wantVerify(t, agent, 0, map[string]string{
			"large": "repaired", link: "repaired", "d/b": "repaired", "extra": "extra",
		}, "--repair", from, copied.Root)
		if diff := source.Files().Diff(copied.Files().Without("extra")); diff != "" {
			t.Error(diff)
		}
	}
}
