package pastview

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/child"
	"sync-agent/test/rig/manual"
	"sync-agent/test/rig/s3server"
)

// sambaGlobals keep smbd on loopback and in a folder of its own. Every client is the guest, who is nobody.
const sambaGlobals = `[global]
server role = standalone server
interfaces = 127.0.0.1
bind interfaces only = yes
smb ports = PORT
disable netbios = yes
load printers = no
disable spoolss = yes
multicast dns register = no
map to guest = Bad User
guest account = nobody
guest ok = yes
private dir = DIR
lock directory = DIR
state directory = DIR
cache directory = DIR
pid directory = DIR
ncalrpc dir = DIR/rpc
log file = DIR/log
`

type samba struct {
	t            *testing.T
	config, port string
}

// startSamba serves the shares until the test ends.
func startSamba(t *testing.T, shares string) samba {
	t.Helper()
	ports, err := s3server.FreePorts(1)
	rig.Must(t, err)
	dir := rig.Dir(t)
	s := samba{t: t, config: filepath.Join(dir, "smb.conf"), port: ports[0]}
	globals := strings.NewReplacer("PORT", s.port, "DIR", dir).Replace(sambaGlobals)
	rig.Must(t, os.WriteFile(s.config, []byte(globals+shares), 0o644))

	var output child.Output
	cmd := exec.Command("smbd", "--foreground", "--no-process-group", "--debug-stdout", "--configfile", s.config, "--log-basename", dir)
	cmd.Stdout = &output
	cmd.Stderr = &output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // it signals its whole group when it ends
	smbd, err := child.Start(cmd)
	rig.Must(t, err)
	t.Cleanup(func() {
		_ = syscall.Kill(-smbd.PID(), syscall.SIGKILL) // it may have ended
		smbd.Wait()
		if t.Failed() {
			t.Log("smbd:\n" + output.String())
		}
	})
	rig.Eventually(t, "smbd listens", func() bool {
		rig.WantEqual(t, "smbd has ended", smbd.Exited(), false)
		connection, err := net.Dial("tcp", "127.0.0.1:"+s.port)
		if err == nil {
			connection.Close()
		}
		return err == nil
	})
	return s
}

// run returns all that smbclient prints, which says more than its exit code.
func (s samba) run(share, command string) string {
	output, _ := exec.Command("smbclient", "//127.0.0.1/"+share, "--port", s.port, "--configfile", s.config,
		"--no-pass", "--timeout", fmt.Sprint(rig.Patience.Seconds()), "--command", command).CombinedOutput()
	return string(output)
}

// get returns a file's content, or else what smbclient says.
func (s samba) get(share, name string) string {
	local := filepath.Join(rig.Dir(s.t), "got")
	output := s.run(share, "get "+name+" "+local)
	content, err := os.ReadFile(local)
	if err != nil {
		return output
	}
	return string(content)
}

func TestSambaServesPreviousVersions(t *testing.T) {
	t.Parallel()
	large := rig.Random(1, 300*rig.KiB)
	j := rig.NewDaemonJobOn(t, rig.NewVersionedBucket(t), rig.Files{
		"plan.txt": "first", "docs/deleted.bin": large, "docs/stays.txt": "1", "secret.txt": "private",
	}, "deletes=mirror", "deleteDelay=0")
	j.Source.Chmod("secret.txt", 0o600)
	j.StoreMoment()
	yesterday := time.Now().Add(-30 * time.Hour).Truncate(time.Second)
	copyHeadTo(j, yesterday)
	change(j, `printf second >plan.txt; rm docs/deleted.bin; chmod 644 secret.txt; echo new >new.txt`)
	j.StoreMoment()

	dir := rig.MountPoint(t)
	j.Set("mount="+dir, "allowOther=true")
	j.Start()
	recipe := manual.Read(t, "docs/mount.md").Block(t, "Previous Versions in Windows", "ini").Text
	subfolder := strings.NewReplacer("[projects]", "[docs]", "path = /srv/projects", "path = /srv/projects/docs").Replace(recipe)
	smb := startSamba(t, strings.NewReplacer("/srv/projects", j.Source.Root, "/mnt/projects", dir).Replace(recipe+subfolder))

	info := smb.run("projects", "allinfo plan.txt")
	versions := regexp.MustCompile(`(?m)^@GMT-\S+$`).FindAllString(info, -1)
	if len(versions) < 2 || !slices.Contains(versions, nameOf(yesterday)) {
		t.Fatalf("the versions are not listed:\n%s", info)
	}
	newest, oldest := versions[0], versions[len(versions)-1]
	rig.WantEqual(t, "the newest version", smb.get("projects", newest+"/plan.txt"), "second")
	rig.WantEqual(t, "the oldest version", smb.get("projects", oldest+"/plan.txt"), "first")
	rig.WantEqual(t, "the deleted file has its bytes", smb.get("projects", oldest+"/docs/deleted.bin") == large, true)
	rig.WantEqual(t, "so it has in its folder's share", smb.get("docs", oldest+"/deleted.bin") == large, true)
	rig.WantEqual(t, "the file that has been opened since", smb.get("projects", newest+"/secret.txt"), "private")
	for command, want := range map[string]string{
		"ls " + oldest + "/docs/*":              "deleted.bin",
		"get " + oldest + "/secret.txt -":       "NT_STATUS_ACCESS_DENIED",
		"get " + oldest + "/new.txt -":          "NT_STATUS_OBJECT_NAME_NOT_FOUND",
		"get " + newest + "/docs/deleted.bin -": "NT_STATUS_OBJECT_NAME_NOT_FOUND",
	} {
		if output := smb.run("projects", command); !strings.Contains(output, want) {
			t.Errorf("%s: want %s in:\n%s", command, want, output)
		}
	}
}
