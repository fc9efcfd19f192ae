package state

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"sync-agent/state/entry"
)

func TestASampleLeavesOutWhatWasStoredLater(t *testing.T) {
	db, _ := openFresh(t)
	early := []entry.Path{"d0/f", "d20/f", "d39/f"}
	for i := range 40 {
		record := sentRecord(entry.Path(fmt.Sprintf("d%d/f", i)), 1)
		record.Uploaded = time.Unix(200, 0)
		if slices.Contains(early, record.Path) {
			record.Uploaded = time.Unix(100, 0)
		}
		settled(t, db, Outcome{Task: noticed(t, db, record.Path, 1), Record: record})
	}
	sample, err := db.Sample(4, time.Unix(150, 0))
	succeed(t, err)
	var paths []entry.Path
	for _, record := range sample {
		paths = append(paths, record.Path)
	}
	slices.Sort(paths)
	if !slices.Equal(paths, early) {
		t.Errorf("the sample is %v, want each of %v once", paths, early)
	}
	if sample, err := db.Sample(4, time.Time{}); err != nil || len(sample) != 4 {
		t.Errorf("a sample of any time has %d records, %v", len(sample), err)
	}
}
