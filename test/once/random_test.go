package once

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
	"sync-agent/test/rig/s3op"
)

// Whatever was done to the tree, to the state and to the last run, a run that exits 0 has left every file
// and link at its key with its attributes.
func TestOnceConvergesAfterRandomChangesAndFaults(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			j := rig.NewJob(t, nil, "-D", "smallFileThreshold=4B")
			for i, fault := range []rig.Action{rig.DropReply(), rig.Fail(http.StatusInternalServerError, "InternalError")} {
				j.Proxy.On(s3op.Writes...).Chance(0.05, 2*seed+uint64(i)).Optional().Do(fault)
			}
			for range 6 {
				changeAtRandom(j, random)
				switch random.IntN(4) {
				case 0:
					j.LoseState()
				case 1, 2:
					killAfterWrites(j, random.IntN(4))
					changeAtRandom(j, random)
				}
				files := j.Source.Files()
				result := j.Sync()
				if strings.Contains(result.Stdout, "confirm-overwrites") {
					j.Agent.Run("confirm-overwrites").WantExit(0)
					result = j.Sync()
				}
				if summary := result.WantExit(0).Summary(); summary.OK+summary.Skip != len(files) {
					t.Fatalf("the summary of %d files is %+v", len(files), summary)
				}
				for name, content := range files {
					rig.WantEqual(t, name, j.Bucket.Get(rig.Key(name)), content)
					info, err := os.Lstat(j.Source.Path(strings.TrimSuffix(name, rig.LinkSuffix)))
					rig.Must(t, err)
					metadata := j.Metadata(name)
					rig.WantEqual(t, name+"'s attributes", metadata["mode"]+" "+metadata["mtime"],
						fmt.Sprintf("%#o %d.%09d",
							info.Sys().(*syscall.Stat_t).Mode, info.ModTime().Unix(), info.ModTime().Nanosecond()))
				}
			}
		})
	}
}

// changeAtRandom draws from few names, contents and dates, so that old ones come back.
func changeAtRandom(j *rig.Job, random *rand.Rand) {
	j.Source.Write(rig.Files{"d/": "", "e/": ""})
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 4 {
		name := pick("d/", "e/") + pick("a", "b")
		content := pick("", "one", "two", "parts 1", "parts 2")
		regular := slices.DeleteFunc(slices.Sorted(maps.Keys(j.Source.Files())), func(name string) bool {
			return strings.HasSuffix(name, rig.LinkSuffix)
		})
		change := random.IntN(8)
		switch {
		case change == 0:
			j.Source.Write(rig.Files{name + rig.LinkSuffix: pick("x", "y")})
		case change == 1:
			j.Source.Rename("d", "swap")
			j.Source.Rename("e", "d")
			j.Source.Rename("swap", "e")
		case change > 4 || len(regular) == 0:
			if !slices.Contains(regular, name) {
				j.Source.Remove(name)
			}
			j.Source.Write(rig.Files{name: content})
			j.Source.SetModTime(name, rig.LongAgo.Add(time.Duration(random.IntN(2))*time.Hour))
		case change == 2:
			j.Source.Rename(pick(regular...), name)
		case change == 3:
			j.Source.Chmod(pick(regular...), fs.FileMode(0o600|random.IntN(2)<<5))
		default:
			j.Source.Remove(pick(regular...))
		}
	}
}
