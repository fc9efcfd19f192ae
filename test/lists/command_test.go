package lists

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

func TestListOfADirectoryCopiesWhatTheDirectoryWould(t *testing.T) {
	t.Parallel()
	files := rig.Files{
		"a": "1", "#b": "2", "tab\there": "3", "end\u3000": "4", `"q`: "5",
		"bad\xff": "6", "private/p": "7", "link.rclonelink": "a",
	}
	source := rig.NewTree(t, files)
	source.Write(rig.Files{"x.tmp": "left out", "empty/": ""})
	source.Chmod("private", 0o700)
	copied := rig.NewTree(t, nil)
	agent := rig.NewAgent(t, nil)

	list := source.Path("own.list")
	agent.Run("list", "--exclude", "*.tmp", "--output", list, source.Root).WantExit(0).WantStderr("listed 8 files")
	agent.Sync("urls:"+list, copied.Root).WantExit(0).WantCounts(rig.Counts{OK: 8})
	copied.WantFiles(files)
	for path, want := range map[string]os.FileMode{copied.Path("private"): 0o700, copied.Path("empty"): 0o755, list: 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want mode %v", path, info, err, want)
		}
	}
	written, err := os.ReadFile(list)
	rig.Must(t, err)
	if again := agent.Run("list", "urls:"+list).WantExit(0).Stdout; again != string(written) {
		t.Errorf("the list's own list is\n%s\nand not\n%s", again, written)
	}
}

func TestListOfABucketIsReadWithTheLaterJobsCredentials(t *testing.T) {
	t.Parallel()
	from := rig.NewBucket(t)
	to := rig.NewBucket(t)
	files := rig.Files{"a b": "1", "d/50%?#": "22"}
	from.PutFiles("data", files)
	from.Put("data/x.tmp", "left out")
	agent := rig.NewAgent(t, from)

	list := agent.Run("list", "--exclude", "*.tmp", from.URL("data")).WantExit(0).Stdout
	if strings.Contains(list, s3server.AccessKey) || strings.Count(list, "\n") != 2 {
		t.Errorf("the list is\n%s", list)
	}
	source := "urls:" + agent.WriteFile("list", list)
	agent.Sync(source, to.URL("copy")).WantExit(0).WantCounts(rig.Counts{OK: 2})
	to.WantFiles("copy", files)
	agent.Sync(source, to.URL("copy")).WantExit(0).WantCounts(rig.Counts{Skip: 2})
	agent.Run("verify", source, to.URL("copy")).WantExit(0)

	agent.Sync("-D", "listBase="+from.URL("data"), "urls:"+agent.WriteFile("keys", "a b\nabsent\n"), to.URL("some")).
		WantExit(3).WantCounts(rig.Counts{OK: 1, Fail: 1})
	to.WantFiles("some", rig.Files{"a b": "1"})

	sizes := map[string]int{}
	type entry struct {
		Path string
		Size int
	}
	for _, line := range rig.Lines[entry](agent.Run("list", "--json", from.URL("data")).WantExit(0), "entry") {
		sizes[line.Path] = line.Size
	}
	if !maps.Equal(sizes, map[string]int{"a b": 1, "d/50%?#": 2, "x.tmp": 8}) {
		t.Errorf("the sizes are %v", sizes)
	}
}

func TestListIsNeverSilentlyShort(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	bucket.Put("data/a", "1")
	proxy := rig.NewProxy(t, bucket)
	proxy.On(s3op.ListObjects).Where(func(r rig.Request) bool { return r.Query.Get("max-keys") != "1" }).
		Do(rig.Fail(403, "AccessDenied"))
	output := rig.NewTree(t, rig.Files{"list": "the earlier list"})
	rig.NewAgent(t, proxy).Run("list", "-o", output.Path("list"), bucket.URL("data")).WantExit(1)
	if files := output.Files(); !slices.Equal(slices.Collect(maps.Values(files)), []string{"the earlier list"}) {
		t.Errorf("the output's folder has %q", files)
	}

	source := rig.NewTree(t, rig.Files{"a": "1", "shut/b": "2"})
	output.Write(rig.Files{"link.rclonelink": "list"})
	rig.NewAgent(t, nil).Run("list", "-o", output.Path("link"), source.Root).WantExit(1).WantStderr("is a link")
	source.Chmod("shut", 0)
	agent := rig.NewAgent(t, nil).Unprivileged()
	agent.Run("list", source.Root).WantExit(3).WantStdout("\ta\n").WantStderr("[fail] shut/")
	agent.Run("list", source.Path("typo")).WantExit(1).WantStderr("is not there")
}

func TestListsAreReadAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	const first, second = "http://127.0.0.1/%C3%A9\té", "http://127.0.0.1/b\tb" // listing makes no request
	utf16 := "\xff\xfe"
	for _, r := range first + "\r\n" + second {
		utf16 += string([]byte{byte(r), 0})
	}
	agent := rig.NewAgent(t, nil)
	for name, text := range map[string]string{
		"windows": "\uFEFF" + first + "\r\n" + second + "\r\n",
		"old mac": first + "\r" + second + "\r",
		"joined":  "# from the old site\n\n  " + first + " \t\n\uFEFF" + second,
		"utf-16":  utf16,
	} {
		if got := agent.Run("list", "urls:"+agent.WriteFile(name, text)).WantExit(0).Stdout; got != second+"\n"+first+"\n" {
			t.Errorf("%s gives %q", name, got)
		}
	}
	agent.Run("list", "urls:"+agent.WriteFile("empty", "\n")).WantExit(1).WantStderr("is empty")
	agent.Run("list", "urls:"+agent.WriteFile("no mark", utf16[2:])).WantExit(1).WantStderr("save it as UTF-8")
	agent.Run("list", "urls:"+agent.WriteFile("long", first+"\n"+strings.Repeat("x", 64*rig.KiB+1))).
		WantExit(1).WantStderr("line 2", "64 KiB")
}
