//go:build fleet

package fleet

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

var shareNote = regexp.MustCompile(`has (1/\d+) of the bandwidth`)

func awaitShare(share string, workers ...*rig.Process) {
	for _, worker := range workers {
		worker.Eventually("the worker has "+share, func() bool {
			notes := shareNote.FindAllStringSubmatch(worker.Stderr(), -1)
			return len(notes) > 0 && notes[len(notes)-1][1] == share
		})
	}
}

func TestTheBandwidthIsSharedAsWorkersJoinFinishAndDie(t *testing.T) {
	t.Parallel()
	b := &backup{t: t, source: rig.NewTree(t, rig.Files{"1": "a", "2": "b", "3": "c"}), bucket: rig.NewBucket(t)}
	proxy := rig.NewProxy(t, b.bucket)
	b.group = newGroup(t, proxy, b.source.Root, b.bucket.URL("p"), "bandwidth: 3MB/s")
	third := proxy.On(s3op.PutObject).Key("p/3").Hold()
	others := proxy.On(s3op.PutObject).Where(func(r rig.Request) bool { return r.Key != "p/3" }).Hold()
	workers := b.group.workers(1)
	client := b.group.start("run", "--shards", "3")
	awaitShare("1/1", workers...)

	workers = append(workers, b.group.workers(2)...)
	awaitShare("1/3", workers...)

	third.Await(1)
	others.Await(2)
	third.Release()
	finished := slices.IndexFunc(workers, func(worker *rig.Process) bool { return strings.Contains(worker.Stderr(), "shard 3 begins") })
	idle := workers[finished]
	busy := slices.Delete(workers, finished, finished+1)
	awaitShare("1/2", busy...)

	idle.Stop() // or it would take the dead one's place
	busy[0].Kill()
	awaitShare("1/1", busy[1])
	others.Release()
	client.Wait().WantExit(0)
	b.wantRestore()
}
