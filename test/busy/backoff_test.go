package busy

import (
	"os"
	"strings"
	"testing"
	"time"

	"sync-agent/test/rig"
)

func TestALogIsPutOffAndArrivesWholeOnceItIsQuiet(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"app.log": "the first line\n"}, "settle=10ms").Start()
	stop := keepAppending(j, 100*time.Millisecond)
	awaitBusy(j, 1)

	log, err := os.OpenFile(j.Source.Path("app.log"), os.O_WRONLY, 0)
	j.Must(err)
	_, err = log.WriteAt([]byte("FIRST"), 4)
	j.Must(err)
	j.Must(log.Close())
	stop()
	j.AwaitSource()
}

func TestStatusWaitSendsABusyFileAtOnce(t *testing.T) {
	t.Parallel()
	j := startLongBusy(rig.NewDaemonJob(t, rig.Files{"app.log": "1\n"}))
	for range 2 {
		j.Proxy.ClearLog()
		addLine(j, "app.log")
		awaitBusy(j, 1)
		j.Run("status").WantStdout("1 file that keeps changing")
		j.Agent.Run("explain", j.Source.Path("app.log")).WantStdout("it keeps changing")
		rig.WantEqual(t, "the number of uploads", len(j.Puts("app.log").Requests()), 0)
		j.Run("status", "--wait").WantExit(0)
		j.WantRestorable()
	}
}

func TestStatusWaitReturnsThoughALogNeverRests(t *testing.T) {
	t.Parallel()
	j := startLongBusy(rig.NewDaemonJob(t, rig.Files{"app.log": "1\n"}))
	keepAppending(j, 5*time.Millisecond)
	awaitBusy(j, 1)
	before := j.Source.Files()["app.log"]
	j.Run("status", "--wait").WantExit(0)
	stored, _ := j.Bucket.Lookup(rig.Key("app.log"))
	if len(stored) < len(before) || !strings.HasPrefix(j.Source.Files()["app.log"], stored) {
		t.Errorf("the object has %d bytes, and is not the start of a log that had %d", len(stored), len(before))
	}
}

func TestAStopSendsABusyFile(t *testing.T) {
	t.Parallel()
	// On a loaded machine, one stop's time may run out first.
	rig.Eventually(t, "a stop has sent the file", func() bool {
		j := startLongBusy(rig.NewDaemonJob(t, rig.Files{"app.log": "1\n"}))
		addLine(j, "app.log")
		awaitBusy(j, 1)
		j.Daemon.Stop().WantExit(0)
		return j.Source.Files().Diff(j.Restore("").Tree.Files()) == ""
	})
}

func TestAStopTellsOfABusyFileAndAOneOffRunSendsIt(t *testing.T) {
	t.Parallel()
	j := startLongBusy(rig.NewDaemonJob(t, rig.Files{"app.log": "1\n"}))
	addLine(j, "app.log")
	awaitBusy(j, 1)
	hold := j.Puts("app.log").Optional().Hold()
	j.Daemon.Stop().WantExit(0).WantStderr("the latest changes of 1 busy file are not stored")
	hold.Drop()
	j.Restore("").Run.WantExit(0).WantStderr("app.log was busy")
	j.WantSync(rig.Counts{OK: 1})
	j.WantRestorable()
}

func TestMaxLagMustBeASecondOrMore(t *testing.T) {
	t.Parallel()
	rig.NewJob(t, nil).Sync("-D", "maxLag=0").WantExit(1).WantStderr("maxLag is under a second")
}
