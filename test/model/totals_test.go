package model

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
)

func soaking() bool { return os.Getenv("TEST_SOAK") == "1" }

type counter string

const (
	countKills          counter = "kills"
	countChanges        counter = "changes"
	countErrors         counter = "errors"
	countCuts           counter = "cuts"
	countLostReplies    counter = "lost replies"
	countFlips          counter = "flipped bytes"
	countStalls         counter = "stalls"
	countOutages        counter = "outages"
	countHangs          counter = "hung mounts"
	countMoments        counter = "moments"
	countFreezes        counter = "freezes"
	countReloads        counter = "reloads"
	countStalledReaders counter = "stalled readers"
	countReads          counter = "reads checked"
	countLogReads       counter = "of them of a busy log"
)

// totals says how much a test has put the agent through.
type totals struct {
	mu     sync.Mutex
	counts map[counter]int
}

// newTotals logs them at the end of the test.
func newTotals(t *testing.T) *totals {
	sums := &totals{counts: map[counter]int{}}
	t.Cleanup(func() {
		var line []string
		for _, count := range []counter{
			countKills, countChanges, countErrors, countCuts, countLostReplies, countFlips, countStalls, countOutages,
			countHangs, countFreezes, countReloads, countStalledReaders, countReads, countLogReads,
		} {
			line = append(line, fmt.Sprint(sums.counts[count], " ", count))
		}
		t.Log(strings.Join(line, ", "))
	})
	return sums
}

func (t *totals) add(count counter) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[count]++
}
