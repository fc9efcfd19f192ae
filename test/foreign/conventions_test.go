package foreign

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// No test can run these tools, so their objects are written as their documents describe them.

var storedAt = time.Unix(1577934245, 12345678)

func putAsDataSync(bucket *rig.Bucket, key, body, permissions string) {
	bucket.PutWithMetadata(key, body, map[string]string{
		"file-permissions": permissions, "file-owner": "1234", "file-group": "2345",
		"file-mtime": "1577934245012345678ns", "file-atime": "1600000000000000000ns", "user-agent": "aws-datasync",
	})
}

func TestMountAndRestoreOfWhatDataSyncWrote(t *testing.T) {
	t.Parallel()
	bucket := rig.NewFakeBucket(t)
	putAsDataSync(bucket, "p/", "", "0040755")
	putAsDataSync(bucket, "p/team/", "", "0750") // as Storage Gateway has it, without the type
	putAsDataSync(bucket, "p/team/plan", "the plan", "100640")
	putAsDataSync(bucket, "p/link", "team/plan", "0120777")
	stored := func(mode uint32, content string) file {
		return file{mode: mode, uid: 1234, gid: 2345, modTime: storedAt, content: content}
	}
	want := tree{
		".": stored(0o40755, ""), "team": stored(0o40750, ""), "team/plan": stored(0o100640, "the plan"), "link": stored(0o120777, "team/plan"),
	}
	restored, _ := restoreAndVerify(t, bucket)
	wantTree(t, "the restore", restored.Root, want)
	wantTree(t, "the view", mount(t, bucket).Root, want)
}

// putOldS3fsFolder stores a marker without the slash.
func putOldS3fsFolder(t *testing.T, bucket *rig.Bucket, key string) {
	_, err := bucket.Client.PutObject(t.Context(), &s3.PutObjectInput{
		Bucket: &bucket.Name, Key: &key, Body: strings.NewReader(""), ContentType: new("application/x-directory"),
		Metadata: map[string]string{"mode": "16872", "uid": "1234", "gid": "2345", "mtime": "1577934245"},
	})
	rig.Must(t, err)
}

var oldS3fsFolder = file{mode: 0o40750, uid: 1234, gid: 2345, modTime: storedAt.Truncate(time.Second)}

func TestMountAndRestoreOfMarkersWithoutASlash(t *testing.T) {
	t.Parallel()
	bucket := rig.NewFakeBucket(t)
	bucket.PutFiles("p", rig.Files{
		"table_$folder$": "", "table/part-0": "rows", "no rows_$folder$": "", "table/_$folder$": "", "docs/a": "text", "notes_$folder$": "no marker",
	})
	putOldS3fsFolder(t, bucket, "p/docs")
	putOldS3fsFolder(t, bucket, "p/lone")
	closed := file{mode: 0o40700}
	want := tree{
		".": {mode: 0o40755}, "table": closed, "no rows": closed, "docs": oldS3fsFolder, "lone": oldS3fsFolder,
		"table/part-0": {mode: 0o100600, content: "rows"}, "docs/a": {mode: 0o100600, content: "text"},
		"notes_$folder$": {mode: 0o100600, content: "no marker"},
	}
	restored, run := restoreAndVerify(t, bucket)
	run.WantStderr("state no mode or owner")
	wantTree(t, "the restore", restored.Root, want)
	want["."] = closed
	wantTree(t, "the view", mount(t, bucket).Root, want)
}

func TestMountOfABucketWithoutAttributesAsksOnlyAFewObjects(t *testing.T) {
	t.Parallel()
	bucket := rig.NewFakeBucket(t)
	files := rig.RandomFiles(1, 10, 1)
	bucket.PutFiles("p", files)
	proxy := rig.NewProxy(t, bucket)
	rig.NewAgent(t, proxy).Mount(bucket.URL("p"), "--staleness", "1h").WantFiles(files)
	rig.WantEqual(t, "the number of looks at the top, its folder and that one's files", proxy.Count(s3op.HeadObject), 4)
}

func TestAnotherToolsMetadataGivesAUserNoMoreThanTheAgentsOwn(t *testing.T) {
	t.Parallel()
	bucket := rig.NewFakeBucket(t)
	outside := rig.NewTree(t, nil)
	outside.Chmod("", 0o777)
	s3fsLink := map[string]string{"mode": "41471"}
	bucket.PutWithMetadata("p/setuid", "x", map[string]string{"s3cmd-attrs": "gid:0/mode:36333/mtime:1/uid:0"})
	bucket.PutWithMetadata("p/out", outside.Root, s3fsLink)
	bucket.Put("p/out/planted", "x")
	bucket.PutWithMetadata("p/no path", "a\x00b", s3fsLink)
	bucket.PutWithMetadata("p/device", "", map[string]string{"mode": "25014"})
	agent := rig.NewAgent(t, bucket).Unprivileged()
	restored := rig.TreeAt(t, agent.Home+"/restored")
	agent.Sync(bucket.URL("p"), restored.Root).WantExit(3).WantCounts(rig.Counts{OK: 4, Fail: 1}).WantFailure("no path", "no path")
	restored.WantFiles(rig.Files{"setuid": "x", "out%file.rclonelink": outside.Root, "out/planted": "x", "device": ""})
	outside.WantFiles(rig.Files{})
	info, err := os.Stat(restored.Path("setuid"))
	rig.Must(t, err)
	rig.WantEqual(t, "the mode of root's setuid file", info.Mode(), 0o755)
}

var dataSyncFile = file{mode: 0o100640, uid: 1234, gid: 2345, modTime: storedAt, content: "stated"}

func TestMountAsksAFileThatIsLookedUpAmongPlainOnes(t *testing.T) {
	t.Parallel()
	bucket := rig.NewFakeBucket(t)
	bucket.PutFiles("p", rig.Files{"a": "plain", "z": "plain"})
	putAsDataSync(bucket, "p/m", "stated", "100640")
	rig.WantEqual(t, "the file", readFile(t, mount(t, bucket).Path("m")).String(), dataSyncFile.String())
}

func TestMountShowsAnotherToolsAttributesBelowACatalog(t *testing.T) {
	t.Parallel()
	bucket := rig.NewFakeBucket(t)
	source := rig.NewTree(t, rig.Files{"own": "x"})
	rig.NewAgent(t, bucket).Sync(source.Root, bucket.URL("p")).WantExit(0)
	putAsDataSync(bucket, "p/theirs", "stated", "100640")
	rig.WantEqual(t, "the file, looked up", readFile(t, mount(t, bucket).Path("theirs")).String(), dataSyncFile.String())
	rig.WantEqual(t, "the file, listed", readTree(t, mount(t, bucket).Root)["theirs"].String(), dataSyncFile.String())
}

func TestABucketOfS3fsStillRestoresOnceAJobHasTakenItOver(t *testing.T) {
	t.Parallel()
	bucket := rig.NewFakeBucket(t)
	bucket.PutWithMetadata("p/link", "target", map[string]string{"mode": "41471"})
	want := rig.Files{"link.rclonelink": "target"}
	rig.NewAgent(t, bucket).Sync(rig.NewTree(t, want).Root, bucket.URL("p")).WantExit(0)
	rig.Restore(t, bucket, bucket.URL("p")).WantFiles(0, want)

	bucket.PutWithMetadata("p/link", "another", map[string]string{"mode": "41471"})
	rig.Restore(t, bucket, bucket.URL("p")).WantFiles(3, want)
}
