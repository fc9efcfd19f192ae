package test

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"sync-agent/test/rig"
)

// Whatever was done to the tree, to the state and to the last run, a pass that exits 0 has left every file
// and link at its key with its attributes.
func TestOnceConvergesAfterRandomChangesAndFaults(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			dice := rand.New(rand.NewPCG(seed, 0))
			j := newOnceJob(t, nil, "-D", "smallFileThreshold=4B")
			for i, fault := range []rig.Action{rig.DropReply(), rig.Fail(http.StatusInternalServerError, "InternalError")} {
				j.proxy.On(onceWrites...).Chance(0.05, 2*seed+uint64(i)).Optional().Do(fault)
			}
			for range 6 {
				j.changeAtRandom(dice)
				switch dice.IntN(4) {
				case 0:
					j.loseState()
				case 1, 2:
					j.killAfterWrites(dice.IntN(4))
					j.changeAtRandom(dice)
				}
				files := j.source.Files()
				if summary := j.sync().WantExit(0).Summary(); summary.OK+summary.Skip != len(files) {
					t.Fatalf("the summary of %d files is %+v", len(files), summary)
				}
				for name, content := range files {
					onceEqual(t, name, j.bucket.Get(oncePrefix+name), content)
					info, err := os.Lstat(j.source.Path(strings.TrimSuffix(name, rig.LinkSuffix)))
					onceCheck(t, err)
					metadata := j.metadata(name)
					onceEqual(t, name+"'s attributes", metadata["mode"]+" "+metadata["mtime"],
						fmt.Sprintf("%#o %d.%09d", info.Sys().(*syscall.Stat_t).Mode, info.ModTime().Unix(), info.ModTime().Nanosecond()))
				}
			}
		})
	}
}

// changeAtRandom draws from few names, contents and dates, so that old ones come back.
func (j *onceJob) changeAtRandom(dice *rand.Rand) {
	j.source.Write(rig.Files{"d/": "", "e/": ""})
	pick := func(choices ...string) string { return choices[dice.IntN(len(choices))] }
	for range 4 {
		name, content := pick("d/", "e/")+pick("a", "b"), pick("", "one", "two", "parts 1", "parts 2")
		regular := slices.DeleteFunc(slices.Sorted(maps.Keys(j.source.Files())), func(name string) bool { return strings.HasSuffix(name, rig.LinkSuffix) })
		switch change := dice.IntN(8); {
		case change == 0:
			j.source.Write(rig.Files{name + rig.LinkSuffix: pick("x", "y")})
		case change == 1:
			j.source.Rename("d", "swap")
			j.source.Rename("e", "d")
			j.source.Rename("swap", "e")
		case change > 4 || len(regular) == 0:
			if !slices.Contains(regular, name) {
				j.source.Remove(name)
			}
			j.source.Write(rig.Files{name: content})
			j.date(name, onceLongAgo.Add(time.Duration(dice.IntN(2))*time.Hour))
		case change == 2:
			j.source.Rename(pick(regular...), name)
		case change == 3:
			j.source.Chmod(pick(regular...), fs.FileMode(0o600|dice.IntN(2)<<5))
		default:
			j.source.Remove(pick(regular...))
		}
	}
}
