package verify

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3server"
)

// checkSums runs the real sha256sum in a folder, and returns how many files it found right, or -1 if it failed.
func checkSums(t *testing.T, manifest, dir string) int {
	t.Helper()
	check := exec.Command("sha256sum", "--check", "--strict", manifest)
	check.Dir = dir
	output, err := check.CombinedOutput()
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		t.Logf("sha256sum in %s:\n%s", dir, output)
		return -1
	}
	rig.Must(t, err)
	return strings.Count(string(output), ": OK\n")
}

func wantNoFile(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s is there: %v", path, err)
	}
}

func TestSha256sumChecksTheManifestAgainstARestoreAndAMount(t *testing.T) {
	t.Parallel()
	files := rig.Files{
		"plain": "1", "two\nlines": "2", `back\slash`: "3", `not\nan escape`: "4", " space ": "5", "*star": "6", "-": "7",
		"return\r": "8", "re\rturn": "9", "bad\xff/byte\xfe": "10", "#hash": "11", "empty": "", "d/large": rig.Random(1, 9*rig.MiB),
	}
	if rig.ServerKind() == s3server.SeaweedFS { // it takes a backslash for a slash
		files = files.Without(`back\slash`, `not\nan escape`)
	}
	j := rig.NewJob(t, files)
	j.Source.Write(rig.Files{"dangling.rclonelink": "nowhere", "folder/": ""})
	j.Sync().WantExit(0)
	manifest := filepath.Join(j.Agent.Home, "SHA256SUMS")
	j.Agent.Run(verifyArgs(j, "--deep", "--manifest", manifest)...).WantExit(0)

	restored := j.WantRestorable().Tree
	view := rig.NewAgent(t, j.Bucket).Mount(j.Bucket.URL(rig.Prefix))
	rig.WantEqual(t, "the files that are right in a restore", checkSums(t, manifest, restored.Root), len(files))
	rig.WantEqual(t, "the files that are right in a mount", checkSums(t, manifest, view.Root), len(files))

	// From a bucket, the names are still those of the restore and not the keys.
	j.Agent.Run("verify", "--deep", "--manifest", "second", j.Bucket.URL(rig.Prefix), restored.Root).WantExit(0)
	written := rig.TreeAt(t, j.Agent.Home).Files()
	rig.WantEqual(t, "the manifest of a restore", written["second"], written["SHA256SUMS"])

	editUnnoticeably(t, restored, "two\nlines")
	rig.WantEqual(t, "the files that are right after an edit", checkSums(t, manifest, restored.Root), -1)
}

func TestOnlyAVerifiedCopyHasAManifest(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"stays": "1", "lost": "2"})
	j.Sync().WantExit(0)
	manifest := filepath.Join(j.Agent.Home, "sums")
	j.Agent.Run(verifyArgs(j, "--manifest", manifest)...).WantExit(2).WantStderr("needs --deep")
	j.Agent.Run(verifyArgs(j, "--deep", "--manifest", manifest, "--report", "sums")...).WantExit(2).WantStderr("the same file")
	j.Agent.Run(verifyArgs(j, "--deep", "--manifest", manifest)...).WantExit(0)

	j.Bucket.Delete(rig.Key("lost"))
	j.Agent.Run(verifyArgs(j, "--deep", "--manifest", manifest)...).WantExit(3).WantStderr("no manifest is written")
	wantNoFile(t, manifest)
	rig.WantEqual(t, "the files in the earlier manifest", checkSums(t, manifest+".previous", j.Source.Root), 2)
	if piped := j.Agent.Run(verifyArgs(j, "--deep", "--manifest", "/dev/stdout")...).WantExit(3); strings.Contains(piped.Stdout, sumOf("1")) {
		t.Errorf("a pipe got a part of the manifest:\n%s", piped.Stdout)
	}

	j.Agent.Run(verifyArgs(j, "--deep", "--repair", "--manifest", manifest)...).WantExit(0)
	rig.WantEqual(t, "the files that are right after a repair", checkSums(t, manifest, j.WantRestorable().Tree.Root), 2)
}

func TestTheManifestOfACopyBetweenBucketsIsThatOfARestore(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"stays": "1", "deleted": "2", "bad\xff": "3", "link.rclonelink": "stays"})
	j.Sync().WantExit(0)
	j.Source.Remove("deleted")
	j.Sync().WantExit(0)
	between := []string{j.Bucket.URL(rig.Prefix), j.Bucket.URL("copy")}
	j.Agent.Sync(between...).WantExit(0)
	manifest := filepath.Join(j.Agent.Home, "sums")
	j.Agent.Run(append([]string{"verify", "--deep", "--manifest", manifest}, between...)...).WantExit(0)

	restored := rig.Dir(t)
	j.Agent.Run("restore", j.Bucket.URL("copy"), restored).WantExit(0)
	rig.WantEqual(t, "the files that are right in a restore", checkSums(t, manifest, restored), 2)
}

func TestKeysThatFormNoTreeAreComparedAndListedAsARestoreNamesThem(t *testing.T) {
	t.Parallel()
	bucket := rig.NewFakeBucket(t)
	keys := []string{"/lead", "a//b", "out", "out/f", "marked/", "marked/f"}
	for _, key := range keys {
		bucket.Put("from/"+key, key)
	}
	agent := rig.NewAgent(t, bucket)
	between := []string{bucket.URL("from"), bucket.URL("to")}
	agent.Sync(between...).WantExit(0)
	manifest := filepath.Join(agent.Home, "sums")
	wantVerify(t, agent, 0, nil, append(between, "--deep", "--manifest", manifest)...)
	restored := rig.Dir(t)
	agent.Run("restore", bucket.URL("to"), restored).WantExit(0)
	rig.WantEqual(t, "the files that are right in a restore", checkSums(t, manifest, restored), len(keys))

	bucket.Put("to/marked/", "MARKED/")
	wantVerify(t, agent, 3, map[string]string{"marked/": "different"}, between...)
	wantVerify(t, agent, 3, map[string]string{"marked/": "different"}, append(between, "--deep")...)
}
