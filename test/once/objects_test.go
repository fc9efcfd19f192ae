package once

import (
	"crypto/md5"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

func TestOnceWritesMetadataThatOtherToolsRead(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a.png": "picture", "a.gz": "\x1f\x8b not gzip", "plain": "", "link.rclonelink": "a.png"})
	j.Source.Chmod("a.png", 0o750|os.ModeSetuid)
	j.Source.SetModTime("a.png", rig.LongAgo.Add(1200*time.Microsecond))
	j.WantSync(rig.Counts{OK: 4})
	j.WantMirrored()

	sum := md5.Sum([]byte("picture"))
	metadata := j.Metadata("a.png")
	for name, want := range map[string]string{
		"mtime": "981173106.001200000", "mode": "0104750", "uid": fmt.Sprint(os.Getuid()), "gid": fmt.Sprint(os.Getgid()),
		"md5": hex.EncodeToString(sum[:]), "md5chksum": base64.StdEncoding.EncodeToString(sum[:]),
	} {
		rig.WantEqual(t, name, metadata[name], want)
	}
	rig.WantEqual(t, "the link's mode", j.Metadata("link.rclonelink")["mode"], "0120777")
	rig.WantEqual(t, "the type", *j.Bucket.Head("p/a.png").ContentType, "image/png")
	rig.WantEqual(t, "the type", j.Puts("plain").Requests()[0].Header.Get("Content-Type"), "application/octet-stream")
	rig.WantEqual(t, "the encoding", aws.ToString(j.Bucket.Head("p/a.gz").ContentEncoding), "")
}

func TestOnceWritesMarkersOnlyWhereTheySaySomething(t *testing.T) {
	t.Parallel()
	j := rig.NewJobOn(t, rig.NewFullFeaturedBucket(t), rig.Files{
		"plain/f": "1", "private/f": "2", "holder/empty/": "", "later/f": "3",
	})
	markersSent := func() string {
		var keys []string
		for _, request := range j.Proxy.Requests(s3op.PutObject) {
			// The root has a marker unless it belongs to root.
			if strings.HasSuffix(request.Key, "/") && request.Key != rig.Prefix {
				keys = append(keys, request.Key)
			}
		}
		slices.Sort(keys)
		return strings.Join(keys, " ")
	}
	j.Source.Chmod("private", 0o700)
	j.WantSync(rig.Counts{OK: 3})
	rig.WantEqual(t, "the markers", markersSent(), "p/holder/empty/ p/private/")
	rig.WantEqual(t, "the mode", j.Metadata("private/")["mode"], "040700")

	j.Source.Chmod("private", 0o755)
	j.Source.Chmod("later", 0o750)
	j.Source.SetModTime("holder/empty", rig.LongAgo)
	j.WantSync(rig.Counts{Skip: 3})
	rig.WantEqual(t, "the markers", markersSent(), "p/later/ p/private/")
	rig.WantEqual(t, "the mode", j.Metadata("private/")["mode"], "040755")
	rig.WantEqual(t, "the mode", j.Metadata("later/")["mode"], "040750")

	j.LoseState()
	j.WantSync(rig.Counts{Skip: 3})
	j.WantRequests(0, s3op.Writes...)
}

func TestOnceSupersedesTheKeyOfAPathThatChangesType(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"to-link": "f", "to-dir": "f", "to-file.rclonelink": "t", "link-to-dir.rclonelink": "t"})
	j.WantSync(rig.Counts{OK: 4})
	for _, name := range []string{"to-dir", "to-file", "link-to-dir"} {
		j.Source.Remove(name)
	}
	j.Source.Write(rig.Files{"to-link.rclonelink": "t", "to-dir/f": "1", "to-file": "2", "link-to-dir/f": "3"})
	j.WantSync(rig.Counts{OK: 4})
	j.WantMirrored()
	j.WantSync(rig.Counts{Skip: 4})
}

func TestOnceKeepsTheFilesOfADirectoryThatBecameAFile(t *testing.T) {
	t.Parallel()
	j := rig.NewJobOn(t, rig.NewFakeBucket(t), rig.Files{"a/f": "old"})
	j.WantSync(rig.Counts{OK: 1})
	j.Source.Remove("a")
	j.Source.Write(rig.Files{"a": "new"})
	j.WantSync(rig.Counts{OK: 1})
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"a": "new"})
	if kept := slices.Collect(maps.Values(j.Bucket.SetAside(rig.Prefix))); !slices.Equal(kept, []string{"old"}) {
		t.Errorf("%q is set aside", kept)
	}
}

func TestOnceKeepsOddNamesExact(t *testing.T) {
	t.Parallel()
	files := rig.Files{}
	for _, name := range []string{
		"a b", " lead", "trail ", "a+b", "a%20b", "a#b", "a?b", "a&b=c;d", "<a>'\"", "a\u3000b", "\u00e9", "e\u0301", "😀",
		"cr\rx", "lf\nx", "ctl\x03x", "esc\x1b[2J", "-rf", "...", "dir +%/x", strings.Repeat("n", 200),
	} {
		files[name] = "content of " + name
	}
	j := rig.NewJob(t, files)
	j.Agent.Setenv("LC_ALL", "C")
	result := j.Agent.Run(j.OnceArgs("-v")...)
	if s3server.ChosenKind() == s3server.Versity { // which cannot list these two
		result.WantExit(3).WantStdout("fail 2", "cannot list a key with a control character")
		for _, name := range []string{"ctl\x03x", "esc\x1b[2J"} {
			j.Source.Remove(name)
			delete(files, name)
		}
		j.WantSync(rig.Counts{Skip: len(files), Vanished: 2})
	} else {
		result.WantExit(0)
	}
	if output := result.Stdout + result.Stderr; strings.ContainsAny(output, "\x03\x1b\r") || strings.Contains(output, "lf\n") {
		t.Fatal("a name's control characters were printed")
	}
	for name, content := range files {
		rig.WantEqual(t, name, j.Bucket.Get(rig.Key(name)), content)
	}
	j.Proxy.On(s3op.ListObjects).Do(rig.RewriteRequest(func(r *http.Request) {
		if !r.URL.Query().Has("max-keys") {
			r.URL.RawQuery += "&max-keys=2"
		}
	}))
	j.Agent.Setenv("LC_ALL", "C.UTF-8")
	j.WantSync(rig.Counts{Skip: len(files)}, "-D", "auditInterval=1ms")
	j.WantRequests(0, s3op.Writes...)
}

func TestOnceSendsAnOddNameInParts(t *testing.T) {
	t.Parallel()
	name := "a\r +%20#?é"
	if s3server.ChosenKind() != s3server.Versity { // which could not list it
		name += "\x03"
	}
	j := rig.NewJob(t, rig.Files{name: "content"}, "-D", "smallFileThreshold=1B")
	j.WantSync(rig.Counts{OK: 1})
	j.WantRequests(1, s3op.CompleteMultipartUpload)
	rig.WantEqual(t, "the body", j.Bucket.Get(rig.Key(name)), "content")
}

func TestOnceSpellsNamesThatAreNotUTF8(t *testing.T) {
	t.Parallel()
	const gbk = "\xd6\xd0\xce\xc4"
	j := rig.NewJob(t, rig.Files{"a\xff": "1", "a\xfe": "2", gbk + "/f": "3"})
	j.WantSync(rig.Counts{OK: 3})
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"a%FF": "1", "a%FE": "2", "%D6%D0%CE%C4/f": "3"})
	rig.WantEqual(t, "the raw name", j.Metadata("a%FF")["sync-path"], base64.StdEncoding.EncodeToString([]byte("a\xff")))
	j.WantSync(rig.Counts{Skip: 3})

	j.WantSync(rig.Counts{OK: 1, Skip: 2}, "-D", "nameEncoding=gbk")
	rig.WantEqual(t, "the body", j.Bucket.Get("p/中文/f"), "3")
}

func TestOnceFailsOneOfTwoPathsThatShareAKey(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a\xff": "raw", "a%FF": "literal", "l.rclonelink": "target"})
	j.WantSync(rig.Counts{OK: 2, Fail: 1})
	before := j.Bucket.Files(rig.Prefix)

	rig.Must(t, os.WriteFile(j.Source.Path("l.rclonelink"), []byte("a file"), 0o644))
	j.WantSync(rig.Counts{Skip: 2, Fail: 2}, "-D", "overwrite=always").WantFailure("l.rclonelink", "key")
	j.Bucket.WantFiles(rig.Prefix, before)
}

func TestOnceHandsAKeyOnWhenItsHolderLeaves(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"\xe9t\xe9": "summer"}, "-D", "nameEncoding=latin1")
	j.WantSync(rig.Counts{OK: 1})
	j.Source.Rename("\xe9t\xe9", "été") // as convmv does
	j.Sync().WantExit(0)
	j.WantSync(rig.Counts{Skip: 1}, "-D", "deletes=mirror")
	j.WantMirrored()
}

func TestOnceNamesWhatTheDestinationCannotHold(t *testing.T) {
	t.Parallel()
	long := strings.Repeat(strings.Repeat("d", 200)+"/", 5) + strings.Repeat("f", 30)
	j := rig.NewJob(t, rig.Files{long: "x", "fine": "y"})
	j.WantSync(rig.Counts{OK: 1, Fail: 1}).WantFailure(long, "1024")
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"fine": "y"})
}

func TestOnceAsksForTheStorageClassAndEncryption(t *testing.T) {
	t.Parallel()
	j := rig.NewJobOn(t, rig.NewFakeBucket(t), rig.Files{"whole": "w", "parts": "in parts"}, "-D", "smallFileThreshold=2B")
	j.WantSync(rig.Counts{OK: 2}, "-D", "storageClass=standard_ia",
		"-D", "serverSideEncryption=aws:kms", "-D", "kmsKeyId=k", "-D", "entireFileMd5Attached=true")
	j.WantRequests(1, s3op.CreateMultipartUpload)
	for _, request := range j.Proxy.Requests(s3op.PutObject, s3op.CreateMultipartUpload) {
		rig.WantEqual(t, "the class", request.Header.Get("X-Amz-Storage-Class"), "STANDARD_IA")
		rig.WantEqual(t, "the encryption", request.Header.Get("X-Amz-Server-Side-Encryption"), "aws:kms")
		rig.WantEqual(t, "the key", request.Header.Get("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id"), "k")
	}
	rig.WantEqual(t, "md5", j.Metadata("parts")["md5"], fmt.Sprintf("%x", md5.Sum([]byte("in parts"))))
}

func TestOncePutsTheContentsUnderThePrefixHoweverItIsSpelled(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"d/f": "x"})
	j.Bucket.Put("pp/d/f", "a neighbour")
	rig.Must(t, os.Symlink(j.Source.Root, j.Agent.Home+"/alias"))
	j.Agent.Sync(j.Source.Root+"/", j.Bucket.URL("p")).WantCounts(rig.Counts{OK: 1})
	j.Agent.Sync("alias", j.Bucket.URL("p/")).WantCounts(rig.Counts{Skip: 1})
	j.Agent.Sync(j.Source.Root, "s3://"+j.Bucket.Name).WantCounts(rig.Counts{OK: 1})
	j.Bucket.WantFiles("", rig.Files{"p/d/f": "x", "d/f": "x", "pp/d/f": "a neighbour"})
}

func TestOnceMirrorsADirectoryThatBecameAFile(t *testing.T) {
	t.Parallel()
	j := rig.NewJobOn(t, rig.NewFullFeaturedBucket(t),
		rig.Files{"full/f": "old", "empty/": "", "other": "x"}, "-D", "deletes=mirror")
	j.WantSync(rig.Counts{OK: 2})
	j.Source.Remove("full")
	j.Source.Remove("empty")
	j.Source.Write(rig.Files{"full": "1", "empty": "2"})
	j.WantSync(rig.Counts{OK: 2, Skip: 1, Deleted: 1})
	j.WantMirrored()
}
