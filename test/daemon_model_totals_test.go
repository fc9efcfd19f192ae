package test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
)

func modelSoaks() bool { return os.Getenv("TEST_SOAK") == "1" }

type modelCount string

const (
	modelKills       modelCount = "kills"
	modelChanged     modelCount = "changes"
	modelErrors      modelCount = "errors"
	modelCuts        modelCount = "cuts"
	modelLostReplies modelCount = "lost replies"
	modelFlips       modelCount = "flipped bytes"
	modelStalls      modelCount = "stalls"
	modelOutages     modelCount = "outages"
	modelReads       modelCount = "reads checked"
)

// modelTotals says how much a test has put the agent through.
type modelTotals struct {
	mu     sync.Mutex
	counts map[modelCount]int
}

// newModelTotals logs them at the end of the test.
func newModelTotals(t *testing.T) *modelTotals {
	totals := &modelTotals{counts: map[modelCount]int{}}
	t.Cleanup(func() {
		var line []string
		for _, count := range []modelCount{modelKills, modelChanged, modelErrors, modelCuts, modelLostReplies, modelFlips, modelStalls, modelOutages, modelReads} {
			line = append(line, fmt.Sprint(totals.counts[count], " ", count))
		}
		t.Log(strings.Join(line, ", "))
	})
	return totals
}

func (t *modelTotals) add(count modelCount) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[count]++
}
