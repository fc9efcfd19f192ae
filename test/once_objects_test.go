package test

import (
	"crypto/md5"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestOnceWritesMetadataThatOtherToolsRead(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"a.png": "picture", "a.gz": "\x1f\x8b not gzip", "plain": "", "link.rclonelink": "a.png"})
	j.source.Chmod("a.png", 0o750|os.ModeSetuid)
	j.date("a.png", onceLongAgo.Add(1200*time.Microsecond))
	j.want(rig.Counts{OK: 4})
	j.wantMirrored()

	sum, metadata := md5.Sum([]byte("picture")), j.metadata("a.png")
	for name, want := range map[string]string{
		"mtime": "981173106.001200000", "mode": "0104750", "uid": fmt.Sprint(os.Getuid()), "gid": fmt.Sprint(os.Getgid()),
		"md5": hex.EncodeToString(sum[:]), "md5chksum": base64.StdEncoding.EncodeToString(sum[:]),
	} {
		onceEqual(t, name, metadata[name], want)
	}
	onceEqual(t, "the link's mode", j.metadata("link.rclonelink")["mode"], "0120777")
	onceEqual(t, "the type", *j.bucket.Head("p/a.png").ContentType, "image/png")
	onceEqual(t, "the type", j.proxy.On(s3op.PutObject).Key("p/plain").Requests()[0].Header.Get("Content-Type"), "application/octet-stream")
	onceEqual(t, "the encoding", aws.ToString(j.bucket.Head("p/a.gz").ContentEncoding), "")
}

func TestOnceWritesMarkersOnlyWhereTheySaySomething(t *testing.T) {
	t.Parallel()
	j := newOnceJobOn(t, onceFullBucket(t), rig.Files{"plain/f": "1", "private/f": "2", "holder/empty/": "", "later/f": "3"})
	markersSent := func() string {
		var keys []string
		for _, request := range j.proxy.Requests(s3op.PutObject) {
			// The root has a marker unless it belongs to root.
			if strings.HasSuffix(request.Key, "/") && request.Key != oncePrefix {
				keys = append(keys, request.Key)
			}
		}
		slices.Sort(keys)
		return strings.Join(keys, " ")
	}
	j.source.Chmod("private", 0o700)
	j.want(rig.Counts{OK: 3})
	onceEqual(t, "the markers", markersSent(), "p/holder/empty/ p/private/")
	onceEqual(t, "the mode", j.metadata("private/")["mode"], "040700")

	j.source.Chmod("private", 0o755)
	j.source.Chmod("later", 0o750)
	j.date("holder/empty", onceLongAgo)
	j.want(rig.Counts{Skip: 3})
	onceEqual(t, "the markers", markersSent(), "p/later/ p/private/")
	onceEqual(t, "the mode", j.metadata("private/")["mode"], "040755")
	onceEqual(t, "the mode", j.metadata("later/")["mode"], "040750")

	j.loseState()
	j.want(rig.Counts{Skip: 3})
	j.wantRequests(0, onceWrites...)
}

func TestOnceSupersedesTheKeyOfAPathThatChangesType(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"to-link": "f", "to-dir": "f", "to-file.rclonelink": "t", "link-to-dir.rclonelink": "t"})
	j.want(rig.Counts{OK: 4})
	for _, name := range []string{"to-dir", "to-file", "link-to-dir"} {
		j.source.Remove(name)
	}
	j.source.Write(rig.Files{"to-link.rclonelink": "t", "to-dir/f": "1", "to-file": "2", "link-to-dir/f": "3"})
	j.want(rig.Counts{OK: 4})
	j.wantMirrored()
	j.want(rig.Counts{Skip: 4})
}

func TestOnceKeepsTheFilesOfADirectoryThatBecameAFile(t *testing.T) {
	t.Parallel()
	j := newOnceJobOn(t, rig.NewFakeBucket(t), rig.Files{"a/f": "old"})
	j.want(rig.Counts{OK: 1})
	j.source.Remove("a")
	j.source.Write(rig.Files{"a": "new"})
	j.want(rig.Counts{OK: 1})
	j.bucket.WantFiles(oncePrefix, rig.Files{"a": "new", "a/f": "old"})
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
	j := newOnceJob(t, files)
	j.agent.Setenv("LC_ALL", "C")
	result := j.agent.Run(j.args("-v")...).WantExit(0)
	if output := result.Stdout + result.Stderr; strings.ContainsAny(output, "\x03\x1b\r") || strings.Contains(output, "lf\n") {
		t.Fatal("a name's control characters were printed")
	}
	for name, content := range files {
		onceEqual(t, name, j.bucket.Get(oncePrefix+name), content)
	}
	j.proxy.On(s3op.ListObjects).Do(rig.RewriteRequest(func(r *http.Request) {
		if !r.URL.Query().Has("max-keys") {
			r.URL.RawQuery += "&max-keys=2"
		}
	}))
	j.agent.Setenv("LC_ALL", "C.UTF-8")
	j.want(rig.Counts{Skip: len(files)}, "-D", "auditInterval=1ms")
	j.wantRequests(0, onceWrites...)
}

func TestOnceSendsAnOddNameInParts(t *testing.T) {
	t.Parallel()
	const name = "a\x03 +%20#?é"
	j := newOnceJob(t, rig.Files{name: "content"}, "-D", "smallFileThreshold=1B")
	j.want(rig.Counts{OK: 1})
	j.wantRequests(1, s3op.CompleteMultipartUpload)
	onceEqual(t, "the body", j.bucket.Get(oncePrefix+name), "content")
}

func TestOnceSpellsNamesThatAreNotUTF8(t *testing.T) {
	t.Parallel()
	const gbk = "\xd6\xd0\xce\xc4"
	j := newOnceJob(t, rig.Files{"a\xff": "1", "a\xfe": "2", gbk + "/f": "3"})
	j.want(rig.Counts{OK: 3})
	j.bucket.WantFiles(oncePrefix, rig.Files{"a%FF": "1", "a%FE": "2", "%D6%D0%CE%C4/f": "3"})
	onceEqual(t, "the raw name", j.metadata("a%FF")["sync-path"], base64.StdEncoding.EncodeToString([]byte("a\xff")))
	j.want(rig.Counts{Skip: 3})

	j.want(rig.Counts{OK: 1, Skip: 2}, "-D", "nameEncoding=gbk")
	onceEqual(t, "the body", j.bucket.Get("p/中文/f"), "3")
}

func TestOnceFailsOneOfTwoPathsThatShareAKey(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"a\xff": "raw", "a%FF": "literal", "l.rclonelink": "target"})
	j.want(rig.Counts{OK: 2, Fail: 1})
	before := j.bucket.Files(oncePrefix)

	onceCheck(t, os.WriteFile(j.source.Path("l.rclonelink"), []byte("a file"), 0o644))
	onceWantFailure(t, j.want(rig.Counts{Skip: 2, Fail: 2}, "-D", "overwrite=always"), "l.rclonelink", "key")
	j.bucket.WantFiles(oncePrefix, before)
}

func TestOnceHandsAKeyOnWhenItsHolderLeaves(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"\xe9t\xe9": "summer"}, "-D", "nameEncoding=latin1")
	j.want(rig.Counts{OK: 1})
	j.source.Rename("\xe9t\xe9", "été") // as convmv does
	j.sync().WantExit(0)
	j.want(rig.Counts{Skip: 1}, "-D", "deletes=mirror")
	j.wantMirrored()
}

func TestOnceNamesWhatTheDestinationCannotHold(t *testing.T) {
	t.Parallel()
	long := strings.Repeat(strings.Repeat("d", 200)+"/", 5) + strings.Repeat("f", 30)
	j := newOnceJob(t, rig.Files{long: "x", "fine": "y"})
	onceWantFailure(t, j.want(rig.Counts{OK: 1, Fail: 1}), long, "1024")
	j.bucket.WantFiles(oncePrefix, rig.Files{"fine": "y"})
}

func TestOnceAsksForTheStorageClassAndEncryption(t *testing.T) {
	t.Parallel()
	j := newOnceJobOn(t, rig.NewFakeBucket(t), rig.Files{"whole": "w", "parts": "in parts"}, "-D", "smallFileThreshold=2B")
	j.want(rig.Counts{OK: 2}, "-D", "storageClass=standard_ia", "-D", "serverSideEncryption=aws:kms", "-D", "kmsKeyId=k", "-D", "entireFileMd5Attached=true")
	j.wantRequests(1, s3op.CreateMultipartUpload)
	for _, request := range j.proxy.Requests(s3op.PutObject, s3op.CreateMultipartUpload) {
		onceEqual(t, "the class", request.Header.Get("X-Amz-Storage-Class"), "STANDARD_IA")
		onceEqual(t, "the encryption", request.Header.Get("X-Amz-Server-Side-Encryption"), "aws:kms")
		onceEqual(t, "the key", request.Header.Get("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id"), "k")
	}
	onceEqual(t, "md5", j.metadata("parts")["md5"], fmt.Sprintf("%x", md5.Sum([]byte("in parts"))))
}

func TestOncePutsTheContentsUnderThePrefixHoweverItIsSpelled(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"d/f": "x"})
	j.bucket.Put("pp/d/f", "a neighbour")
	onceCheck(t, os.Symlink(j.source.Root, j.agent.Home+"/alias"))
	j.agent.Sync(j.source.Root+"/", j.bucket.URL("p")).WantCounts(rig.Counts{OK: 1})
	j.agent.Sync("alias", j.bucket.URL("p/")).WantCounts(rig.Counts{Skip: 1})
	j.agent.Sync(j.source.Root, "s3://"+j.bucket.Name).WantCounts(rig.Counts{OK: 1})
	j.bucket.WantFiles("", rig.Files{"p/d/f": "x", "d/f": "x", "pp/d/f": "a neighbour"})
}

func TestOnceMirrorsADirectoryThatBecameAFile(t *testing.T) {
	t.Parallel()
	j := newOnceJobOn(t, onceFullBucket(t), rig.Files{"full/f": "old", "empty/": "", "other": "x"}, "-D", "deletes=mirror")
	j.want(rig.Counts{OK: 2})
	j.source.Remove("full")
	j.source.Remove("empty")
	j.source.Write(rig.Files{"full": "1", "empty": "2"})
	j.want(rig.Counts{OK: 2, Skip: 1, Deleted: 1})
	j.wantMirrored()
}
