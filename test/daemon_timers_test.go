package test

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

// daemonKeepBusy calls change every few milliseconds until stop is called.
func daemonKeepBusy(t *testing.T, change func(step int) error) (stop func()) {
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
	stop = func() { stopped.Store(true); writer.Wait() }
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
			j := newDaemonJob(t, nil, c.setting).start()
			written := time.Now()
			j.source.Write(rig.Files{"f": "1"})
			j.must(os.Chtimes(j.source.Path("f"), time.Time{}, written.Add(c.mtime)))
			j.awaitSource()
			if took := time.Since(written); took < wait-50*time.Millisecond { // file times are coarse
				t.Errorf("sent after %s, want no sooner than %s", took, wait)
			}
		})
	}
}

func TestDaemonSendsAYoungFileFoundAtTheStart(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, rig.Files{"f": "1"}, "ignoreModifiedTimeLessThanSeconds=2")
	j.launch()
	j.awaitSource()
}

func TestDaemonKeepsAYoungFileWaitingUntilItIsBackdated(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, nil, "ignoreModifiedTimeLessThanSeconds=3600").start()
	j.source.Write(rig.Files{"f": "1"})
	j.awaitBacklog(1)
	j.wantRequests(0, s3op.PutObject)
	j.must(os.Chtimes(j.source.Path("f"), time.Time{}, time.Now().Add(-2*time.Hour)))
	j.awaitSource()
}

func TestDaemonSendsALogThatNeverGoesQuiet(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, nil).start()
	log, err := os.Create(j.source.Path("app.log"))
	j.must(err)
	defer log.Close()
	stop := daemonKeepBusy(t, func(step int) error {
		_, err := fmt.Fprintln(log, "line", step)
		return err
	})
	var sent string
	for range 2 {
		j.Eventually("more of the log has arrived", func() bool {
			before := sent
			sent, _ = j.bucket.Lookup(daemonKey("app.log"))
			return len(sent) > len(before)
		})
		if !strings.HasPrefix(j.source.Files()["app.log"], sent) {
			t.Fatalf("the object is not the start of the log: %q", sent)
		}
	}
	stop()
	j.awaitSource()
}

func TestDaemonSpacesOutABusyFileInAColdClass(t *testing.T) {
	t.Parallel()
	j := newDaemonJobOn(t, rig.NewFakeBucket(t), nil, "storageClass=STANDARD_IA", "settle=300ms").start()
	j.source.Write(rig.Files{"app.log": ""})
	var longestGap atomic.Int64
	last := time.Now()
	stop := daemonKeepBusy(t, func(int) error {
		err := daemonAppend(j.source.Path("app.log"), "line\n")
		longestGap.Store(max(longestGap.Load(), int64(time.Since(last))))
		last = time.Now()
		return err
	})
	// In the standard class it would go after ten times settle. A writer that was starved did go quiet.
	wentQuiet := func() bool { return time.Duration(longestGap.Load()) > 200*time.Millisecond }
	j.awaitStatus("it has waited", func(s daemonStatus) bool {
		time.Sleep(300 * time.Millisecond)
		return s.OldestSeconds > 4 || wentQuiet()
	})
	if j.proxy.Count(s3op.PutObject) > 0 && !wentQuiet() {
		t.Error("it was sent while it was busy")
	}
	stop()
	j.awaitSource()
}

func TestDaemonShowsAFileThatKeepsBeingRewrittenAsWaiting(t *testing.T) {
	t.Parallel()
	const size = 6 * rig.MiB
	j := newDaemonJob(t, rig.Files{"db": "first"}, "partSize=5MiB", "smallFileThreshold=5MiB").start()
	var step atomic.Uint64
	rewrite := j.proxy.On(s3op.UploadPart).Part(2).Do(rig.Call(func(rig.Request) {
		file, err := os.OpenFile(j.source.Path("db"), os.O_WRONLY, 0)
		if err == nil {
			defer file.Close()
			_, err = file.WriteString(rig.Random(step.Add(1), 100))
		}
		if err != nil {
			t.Error(err)
		}
	}))
	rig.TreeAt(t, j.agent.Home).Write(rig.Files{"db": strings.Repeat("x", size)})
	j.must(os.Rename(j.agent.Home+"/db", j.source.Path("db")))

	rewrite.Await(2)
	if s := j.status(); s.Backlog != 1 || s.Failed != 0 || s.State == "idle" {
		t.Errorf("status is %+v, want one file waiting", s)
	}
	j.bucket.WantFiles(daemonPrefix, rig.Files{"db": "first"})
	j.source.Write(rig.Files{"db": "last"})
	j.awaitSource()
	j.awaitIdle()
	if open := j.bucket.Uploads(); len(open) > 0 {
		t.Errorf("uploads left open: %v", open)
	}
}

func TestDaemonSendsTheFinalContentOfAPreallocatedFile(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, nil).start()
	file, err := os.Create(j.source.Path("download"))
	j.must(err)
	defer file.Close()
	j.must(file.Truncate(3 * rig.KiB))
	for piece := range uint64(3) {
		_, err := file.WriteString(rig.Random(piece, rig.KiB))
		j.must(err)
		j.must(os.Chtimes(file.Name(), time.Time{}, time.Unix(1e9, 0)))
		j.awaitSource()
	}
}

func TestDaemonSendsFreshChangesAheadOfTheBacklog(t *testing.T) {
	t.Parallel()
	files := rig.RandomFiles(1, 200, 10)
	files["d000/huge"] = strings.Repeat("x", 17*rig.MiB)
	j := newDaemonJobOn(t, rig.NewFakeBucket(t), files, "settle=0")
	outside := rig.NewTree(t, rig.Files{"in/f": "old"})
	time.Sleep(3500 * time.Millisecond) // until none of these is fresh
	backlog := j.proxy.On(s3op.PutObject, s3op.UploadPart).Where(func(r rig.Request) bool { return r.Size >= 10 }).Hold()
	j.launch()
	backlog.Await(8)
	j.awaitBacklog(len(files))

	j.deliver(rig.Files{"fresh": "1", "new/dir/fresh": "2"})
	j.must(os.Rename(outside.Path("in"), j.source.Path("in")))
	j.awaitObjects(rig.Files{"in/f": "old"})
	for name := range files {
		j.source.Write(rig.Files{name: "edited"})
	}
	j.Eventually("an edit of a file in the backlog has arrived", func() bool { return len(j.bucket.Keys(daemonKey("d"))) > 0 })
	backlog.Release()
	j.awaitIdle()
	j.bucket.WantTree(daemonPrefix, j.source)
}
