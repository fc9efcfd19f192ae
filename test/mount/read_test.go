package mount

import (
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestMountNeverMixesVersions(t *testing.T) {
	t.Parallel()
	const size = 2 * rig.MiB
	before := strings.Repeat("1", size)
	after := strings.Repeat("2", size)
	j := rig.NewJob(t, rig.Files{"file": before})
	for _, view := range []rig.View{syncAndMount(j), j.Agent.Mount(j.Bucket.URL("p"), "--staleness", "1h")} {
		open, err := os.Open(view.Path("file"))
		rig.Must(t, err)
		defer open.Close()
		_, err = io.ReadFull(open, make([]byte, 100))
		rig.Must(t, err)

		j.Source.Write(rig.Files{"file": after})
		j.Sync().WantExit(0)
		view.Process.Eventually("the new version can be read", func() bool { return view.Holds("file", after) })
		if rest, err := io.ReadAll(open); !errors.Is(err, syscall.ESTALE) || !strings.HasPrefix(before, string(rest)) {
			t.Errorf("the old handle gave %d bytes, of the old version: %t, and %v",
				len(rest), strings.HasPrefix(before, string(rest)), err)
		}
		before, after = after, before
	}
}

func TestMountReadsThroughFaults(t *testing.T) {
	t.Parallel()
	files := rig.Files{"large": rig.Random(1, 2*rig.MiB), "cold": "archived", "later": "x"}
	j := rig.NewJob(t, files)
	view := syncAndMount(j, "-D", "outageTimeout=3s")
	gets := j.Proxy.On(s3op.GetObject)
	gets.Key("p/large").Nth(1).Do(rig.CutReply())
	gets.Key("p/large").Nth(2).Do(rig.Fail(503, "SlowDown"))
	gets.Key("p/large").Nth(3).Do(rig.Cut())
	if !view.Holds("large", files["large"]) {
		t.Error("transient faults spoilt a read")
	}

	gets.Key("p/cold").Do(rig.Fail(403, "InvalidObjectState"))
	view.WantReadError("cold", syscall.ENOMEDIUM)
	view.Process.AwaitOutput("thaw")

	j.Proxy.SetOutage(true)
	view.WantReadError("later", syscall.EIO)
	j.Proxy.SetOutage(false)
	if !view.Holds("later", "x") {
		t.Error("it cannot be read after the outage")
	}
}

func TestMountOutlastsSignals(t *testing.T) {
	t.Parallel()
	files := rig.Files{"dir/file": rig.Random(1, 300*rig.KiB)}
	j := rig.NewJob(t, files)
	j.Sync().WantExit(0)
	view := j.Agent.Mount(j.Bucket.URL("p"))
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	thread := unix.Gettid()
	j.Proxy.On().Do(rig.Call(func(rig.Request) {
		for range 10 {
			_ = unix.Tgkill(os.Getpid(), thread, unix.SIGURG)
			time.Sleep(10 * time.Millisecond)
		}
	}))
	view.WantFiles(files)
}

func TestMountRefusesDamagedBytes(t *testing.T) {
	t.Parallel()
	// Each has a folder to itself, so that none is fetched ahead of its fault.
	files := rig.Files{"a/small": "some bytes", "b/parts": rig.Random(1, 9*rig.MiB), "c/begun": rig.Random(2, 3*rig.MiB)}
	j := rig.NewJob(t, files)
	jobView := syncAndMount(j)
	for _, view := range []rig.View{jobView, j.Agent.Mount(j.Bucket.URL("p")), j.Agent.Mount(j.Bucket.URL("p"), "--at", "now")} {
		for name := range files {
			j.Proxy.On(s3op.GetObject).Key("p/" + name).Nth(1).Do(rig.FlipReplyByte())
			if name == "c/begun" {
				// This leaves the damaged byte in the kernel's cache, where no later reader may find it.
				shell(t, `head -c 256K "$1" >/dev/null`, view.Path(name))
				if got, err := os.ReadFile(view.Path(name)); err == nil && string(got) != files[name] {
					t.Error("a file that was begun by another reader gave wrong bytes")
				}
			} else {
				view.WantReadError(name, syscall.EIO)
				view.Process.AwaitOutput("not those that were stored")
			}
			view.Process.Eventually(name+" is fetched anew", func() bool { return view.Holds(name, files[name]) })
		}
	}
}
