package catalog

import (
	"net/http"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// A first write may land without being recorded. Its object must not outlive its path in a restore.
func TestAnUnrecordedFirstWriteLeavesWithItsPath(t *testing.T) {
	t.Parallel()
	file := rig.Files{"d/f": "bytes"}
	link := rig.Files{"d/f" + rig.LinkSuffix: "target"}
	interruptions := map[string]func(*rig.Job){
		"a kill": func(j *rig.Job) { j.StartSync().KillAt(j.Proxy.On(s3op.PutObject).Where(isNoMarker).HoldReply(), 1) },
		"a failure": func(j *rig.Job) {
			j.Proxy.On(s3op.PutObject).Where(isNoMarker).Times(1).Do(landThenFail)
			j.Sync().WantExit(3)
		},
	}
	for interruption, interrupt := range interruptions {
		for name, kinds := range map[string]struct{ first, then rig.Files }{
			"a file that goes":           {first: file},
			"a link that goes":           {first: link},
			"a file that becomes a link": {first: file, then: link},
			"a link that becomes a file": {first: link, then: file},
		} {
			t.Run(name+" after "+interruption, func(t *testing.T) {
				t.Parallel()
				j := rig.NewJob(t, rig.Files{"d/stays": "1"})
				store(j)
				j.Source.Write(kinds.first)
				interrupt(j)
				j.Source.Remove("d/f")
				j.Source.Write(kinds.then)
				store(j)
				j.WantRestorable()
			})
		}
	}
}

func TestADaemonsFailedFirstWriteLeavesWithItsPath(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"d/stays": "1"})
	j.Launch()
	j.AwaitIdle()
	j.Proxy.On(s3op.PutObject).Where(isNoMarker).Do(landThenFail)
	j.Source.Write(rig.Files{"d/f": "bytes"})
	j.Daemon.Eventually("the write has failed", func() bool { return j.Status().Failed == 1 })
	j.Source.Remove("d/f")
	j.Run("status", "--wait").WantExit(0)
	j.WantRestorable()
}

func isNoMarker(request rig.Request) bool { return !strings.HasSuffix(request.Key, "/") }

func landThenFail(x *rig.Exchange) *rig.Reply {
	x.Next()
	return rig.Fail(http.StatusBadRequest, "InvalidRequest")(x)
}
