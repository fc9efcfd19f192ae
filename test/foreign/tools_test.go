//go:build foreign

package foreign

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"sync-agent/test/rig"
	"sync-agent/test/rig/child"
	"sync-agent/test/rig/s3server"
)

// newSource has every kind of thing that one of the tools stores.
func newSource(t *testing.T) *rig.Tree {
	source := rig.NewTree(t, rig.Files{
		"team/plan.txt": "the plan", "team/deep/empty file": "", "setuid": "a program", "über 100%.txt": "a name to encode",
		"shared": "with an ACL", "link.rclonelink": "team/plan.txt", "sticky/": "",
	})
	const script = `cd "$1"
		chown 1234:2345 team/plan.txt team; chown daemon:daemon setuid; chown -h 7:8 link
		chmod 640 team/plan.txt; chmod 4755 setuid; chmod 2750 team; chmod 1777 sticky
		setfattr -n user.note -v 'a/b:c d' team/plan.txt; setfattr -n user.owner -v sales team; setfacl -m u:77:r shared
		find . -exec touch -h -d '2020-01-02 03:04:05.012345678' {} +`
	rig.Exec(t, "sh", "-ec", script, "sh", source.Root)
	return source
}

// toolCommand knows the bucket's server and keys in each tool's way, and nothing of this machine's user.
func toolCommand(t *testing.T, bucket *rig.Bucket, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = append(s3server.ClientEnv(),
		"HOME="+rig.Dir(t), "PATH="+os.Getenv("PATH"), "LC_ALL=C.UTF-8",
		"AWSACCESSKEYID="+s3server.AccessKey, "AWSSECRETACCESSKEY="+s3server.SecretKey,
		"MC_HOST_server="+strings.Replace(bucket.Endpoint(), "//", "//"+s3server.AccessKey+":"+s3server.SecretKey+"@", 1),
		"RCLONE_S3_PROVIDER=Other", "RCLONE_S3_ENDPOINT="+bucket.Endpoint(),
		"RCLONE_S3_ACCESS_KEY_ID="+s3server.AccessKey, "RCLONE_S3_SECRET_ACCESS_KEY="+s3server.SecretKey,
	)
	return cmd
}

func fillWithS3fs(t *testing.T, source *rig.Tree, bucket *rig.Bucket) {
	dir := filepath.Join(rig.Dir(t), "s3fs")
	rig.Must(t, os.Mkdir(dir, 0o700))
	s3fs, err := child.Start(toolCommand(t, bucket, "s3fs", bucket.Name, dir, "-f", "-o", "use_path_request_style,use_xattr,url="+bucket.Endpoint()))
	rig.Must(t, err)
	defer s3fs.Kill()
	rig.Eventually(t, "s3fs has mounted", func() bool {
		mounted, _ := mountinfo.Mounted(dir) // an error is as good as no
		return mounted || s3fs.Exited()
	})
	defer func() { rig.Must(t, unix.Unmount(dir, unix.MNT_DETACH)) }()
	rig.Exec(t, "rsync", "-aAX", "--inplace", source.Root+"/", dir+"/p/")
	// rsync leaves it to an ACL to set the mode, and s3fs keeps the two apart. Its chmod drops the time's fraction.
	rig.Exec(t, "chmod", "--reference", source.Path("shared"), dir+"/p/shared")
	rig.Exec(t, "touch", "--reference", source.Path("shared"), dir+"/p/shared")
}

func fillWithS3cmd(t *testing.T, source *rig.Tree, bucket *rig.Bucket) {
	host := strings.TrimPrefix(bucket.Endpoint(), "http://")
	rig.Output(t, toolCommand(t, bucket, "s3cmd", "--no-ssl", "--host", host, "--host-bucket", host, "--region", s3server.Region,
		"sync", source.Root+"/", bucket.URL("p/")))
}

func fillWithMc(t *testing.T, source *rig.Tree, bucket *rig.Bucket) {
	rig.Output(t, toolCommand(t, bucket, "mc", "mirror", "--preserve", source.Root, "server/"+bucket.Name+"/p"))
}

func fillWithRclone(flags ...string) func(*testing.T, *rig.Tree, *rig.Bucket) {
	return func(t *testing.T, source *rig.Tree, bucket *rig.Bucket) {
		rig.Output(t, toolCommand(t, bucket, "rclone", append([]string{"copy", "--links", source.Root, ":s3:" + bucket.Name + "/p"}, flags...)...))
	}
}

// withoutFolders is for a tool that stores nothing of folders. Those that hold a file come back with that mode, below a closed top.
func withoutFolders(files tree, mode uint32) {
	for name, f := range files {
		if f.isFolder() {
			files[name] = file{mode: unix.S_IFDIR | mode}
		}
	}
	files["."] = file{mode: unix.S_IFDIR | 0o700}
	delete(files, "sticky")
}

func TestRealToolsBucketsComeBackAsTheyWereStored(t *testing.T) {
	t.Parallel()
	for name, tool := range map[string]struct {
		fill func(*testing.T, *rig.Tree, *rig.Bucket)
		// lose takes from the source what the tool does not store. Unmarked is the mode of a folder that has no marker.
		lose func(files tree, unmarked uint32)
	}{
		"s3fs": {fillWithS3fs, func(tree, uint32) {}},
		"s3cmd": {fillWithS3cmd, func(files tree, unmarked uint32) {
			for name, f := range files {
				f.modTime = f.modTime.Truncate(time.Second)
				f.xattrs = ""
				files[name] = f
			}
			delete(files, "link")
			withoutFolders(files, unmarked)
		}},
		"mc": {fillWithMc, func(files tree, unmarked uint32) {
			files["link"] = files["team/plan.txt"]
			withoutFolders(files, unmarked)
		}},
		"rclone with metadata and markers": {
			fillWithRclone("--metadata", "--s3-directory-markers", "--create-empty-src-dirs"),
			func(files tree, _ uint32) {
				withoutFolders(files, 0o700)
				files["sticky"] = files["."]
			},
		},
		"rclone": {fillWithRclone(), func(files tree, unmarked uint32) {
			for name, f := range files {
				files[name] = file{mode: f.mode&unix.S_IFMT | 0o600, modTime: f.modTime, content: f.content}
			}
			link := files["link"]
			link.mode |= 0o777
			files["link"] = link
			withoutFolders(files, unmarked)
			files["."] = files["team"]
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := newSource(t)
			bucket := rig.NewBucketOn(t, s3server.MinIO)
			tool.fill(t, source, bucket)
			stored := func(unmarked uint32) tree {
				files := readTree(t, source.Root)
				tool.lose(files, unmarked)
				return files
			}
			restored, _ := restoreAndVerify(t, bucket)
			wantTree(t, "the restore", restored.Root, stored(0o755))
			wantTree(t, "the view", mount(t, bucket).Root, stored(0o700))
			if name == "s3fs" {
				rig.WantSameTree(t, source.Root, restored.Root) // the ACL too
			}
		})
	}
}

func TestRealToolsObjectsAreAdoptedUnlessTheirAttributesDiffer(t *testing.T) {
	t.Parallel()
	for name, fill := range map[string]func(*testing.T, *rig.Tree, *rig.Bucket){
		"s3fs": fillWithS3fs, "s3cmd": fillWithS3cmd, "mc": fillWithMc, "rclone": fillWithRclone("--metadata"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := rig.NewTree(t, rig.Files{"same": "as stored", "shared": "closed since"})
			bucket := rig.NewBucketOn(t, s3server.MinIO)
			fill(t, source, bucket)
			source.Chmod("shared", 0o600)
			rig.NewAgent(t, bucket).Sync("-D", "catalog=false", source.Root, bucket.URL("p")).WantExit(0).WantCounts(rig.Counts{OK: 1, Skip: 1})
			rig.WantEqual(t, "the unchanged object's writer", bucket.Head("p/same").Metadata["sync-writer"], "")
			rig.WantMode(t, rig.Restore(t, bucket, bucket.URL("p")).Tree.Path("shared"), 0o600)
		})
	}
}
