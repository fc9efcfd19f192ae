package daemon

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// keepBusy calls change every few milliseconds until stop is called.
func keepBusy(t *testing.T, change func(step int) error) (stop func()) {
	var stopped atomic.Bool
	var writer sync.WaitGroup
	writer.Go(func() {
		for step := 0; !stopped.Load(); step++ {
			if err := change(step); err != nil {
				t.Error(err)
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
	})
	stop = func() {
		stopped.Store(true)
		writer.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// A slow machine can only make a file later, so these tests bound times from below alone.
func TestDaemonSendsNothingBeforeItsTime(t *testing.T) {
	t.Parallel()
	const wait = 2 * time.Second
	for name, c := range map[string]struct {
		setting string
		mtime   time.Duration // from now
	}{
		"settle":                {"settle=2s", 0},
		"settle, backdated":     {"settle=2s", -time.Hour},
		"age":                   {"ignoreModifiedTimeLessThanSeconds=2", 0},
		"age, nearly reached":   {"ignoreModifiedTimeLessThanSeconds=3600", wait - time.Hour},
		"age, dated next month": {"ignoreModifiedTimeLessThanSeconds=2", 30 * 24 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := rig.NewDaemonJob(t, nil, c.setting).Start()
			written := time.Now()
			j.Source.Write(rig.Files{"f": "1"})
			j.Source.SetModTime("f", written.Add(c.mtime))
			j.AwaitSource()
			if took := time.Since(written); took < wait-50*time.Millisecond { // file times are coarse
				t.Errorf("sent after %s, want no sooner than %s", took, wait)
			}
		})
	}
}

func TestDaemonSendsAYoungFileFoundAtTheStart(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"f": "1"}, "ignoreModifiedTimeLessThanSeconds=2")
	j.Launch()
	j.AwaitSource()
}

func TestDaemonKeepsAYoungFileWaitingUntilItIsBackdated(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil, "ignoreModifiedTimeLessThanSeconds=3600").Start()
	j.Source.Write(rig.Files{"f": "1"})
	j.AwaitBacklog(1)
	j.WantRequests(0, s3op.PutObject)
	j.Source.SetModTime("f", time.Now().Add(-2*time.Hour))
	j.AwaitSource()
}

func TestDaemonSendsALogThatNeverGoesQuiet(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil).Start()
	log, err := os.Create(j.Source.Path("app.log"))
	j.Must(err)
	defer log.Close()
	stop := keepBusy(t, func(step int) error {
		_, err := fmt.Fprintln(log, "line", step)
		return err
	})
	var sent string
	for range 2 {
		j.Daemon.Eventually("more of the log has arrived", func() bool {
			before := sent
			sent, _ = j.Bucket.Lookup(rig.Key("app.log"))
			return len(sent) > len(before)
		})
		if !strings.HasPrefix(j.Source.Files()["app.log"], sent) {
			t.Fatalf("the object is not the start of the log: %q", sent)
		}
	}
	stop()
	j.AwaitSource()
}

func TestDaemonSpacesOutABusyFileInAColdClass(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJobOn(t, rig.NewFakeBucket(t), nil, "storageClass=STANDARD_IA", "settle=300ms").Start()
	j.Source.Write(rig.Files{"app.log": ""})
	var longestGap atomic.Int64
	last := time.Now()
	stop := keepBusy(t, func(int) error {
		err := rig.Append(j.Source.Path("app.log"), "line\n")
		longestGap.Store(max(longestGap.Load(), int64(time.Since(last))))
		last = time.Now()
		return err
	})
	// In the standard class it would go after ten times settle. A writer that was starved did go quiet.
	wentQuiet := func() bool { return time.Duration(longestGap.Load()) > 200*time.Millisecond }
	j.AwaitStatus("it has waited", func(s rig.Status) bool {
		time.Sleep(300 * time.Millisecond)
		return s.OldestSeconds > 4 || wentQuiet()
	})
	if j.Proxy.Count(s3op.PutObject) > 0 && !wentQuiet() {
		t.Error("it was sent while it was busy")
	}
	stop()
	j.AwaitSource()
}

func TestDaemonShowsAFileThatKeepsBeingRewrittenAsWaiting(t *testing.T) {
	t.Parallel()
	const size = 6 * rig.MiB
	j := rig.NewDaemonJob(t, rig.Files{"db": "first"}, "partSize=5MiB", "smallFileThreshold=5MiB").Start()
	var step atomic.Uint64
	rewrite := j.Proxy.On(s3op.UploadPart).Part(2).Do(rig.Call(func(rig.Request) {
		file, err := os.OpenFile(j.Source.Path("db"), os.O_WRONLY, 0)
		if err == nil {
			defer file.Close()
			_, err = file.WriteString(rig.Random(step.Add(1), 100))
		}
		if err != nil {
			t.Error(err)
		}
	}))
	rig.TreeAt(t, j.Agent.Home).Write(rig.Files{"db": strings.Repeat("x", size)})
	j.Must(os.Rename(j.Agent.Home+"/db", j.Source.Path("db")))

	rewrite.Await(2)
	if s := j.Status(); s.Backlog != 1 || s.Failed != 0 || s.State == "idle" {
		t.Errorf("status is %+v, want one file waiting", s)
	}
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"db": "first"})
	j.Source.Write(rig.Files{"db": "last"})
	j.AwaitSource()
	j.AwaitIdle()
	j.Bucket.WantNoOpenUploads()
}

func TestDaemonSendsTheFinalContentOfAPreallocatedFile(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil).Start()
	file, err := os.Create(j.Source.Path("download"))
	j.Must(err)
	defer file.Close()
	j.Must(file.Truncate(3 * rig.KiB))
	for piece := range uint64(3) {
		_, err := file.WriteString(rig.Random(piece, rig.KiB))
		j.Must(err)
		j.Must(os.Chtimes(file.Name(), time.Time{}, time.Unix(1e9, 0)))
		j.AwaitSource()
	}
}

func TestDaemonSendsFreshChangesAheadOfTheBacklog(t *testing.T) {
	t.Parallel()
	files := rig.RandomFiles(1, 200, 10)
	files["d000/huge"] = strings.Repeat("x", 17*rig.MiB)
	j := rig.NewDaemonJobOn(t, rig.NewFakeBucket(t), files, "settle=0")
	outside := rig.NewTree(t, rig.Files{"in/f": "old"})
	time.Sleep(3500 * time.Millisecond) // until none of these is fresh
	backlog := j.Proxy.On(s3op.PutObject, s3op.UploadPart).Where(func(r rig.Request) bool { return r.Size >= 10 }).Hold()
	j.Launch()
	backlog.Await(8)
	j.AwaitBacklog(len(files))

	j.Deliver(rig.Files{"fresh": "1", "new/dir/fresh": "2"})
	j.Must(os.Rename(outside.Path("in"), j.Source.Path("in")))
	j.AwaitObjects(rig.Files{"in/f": "old"})
	for name := range files {
		j.Source.Write(rig.Files{name: "edited"})
	}
	j.Daemon.Eventually("an edit of a file in the backlog has arrived", func() bool { return len(j.Bucket.Keys(rig.Key("d"))) > 0 })
	backlog.Release()
	j.AwaitIdle()
	j.WantMirrored()
}
