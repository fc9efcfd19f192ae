package syncer

import (
	"fmt"
	"os"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/queue"
	"sync-agent/syncer/store/memory"
)

func TestEventsForEveryNameOfAFileCostAFewNoticesEach(t *testing.T) {
	const names = 200
	f := newFixture(t, memory.New(memory.Bucket()))
	f.write("0", "")
	for i := 1; i < names; i++ {
		f.must(os.Link(f.tree.Abs("0"), f.tree.Abs(entry.Path(fmt.Sprint(i)))))
	}
	f.sync()
	r, err := newRun(f.opts, queue.Schedule{Continuous: true})
	f.must(err)

	before := f.opts.State.Change()
	for i := range names / 2 {
		name := fmt.Sprint(i)
		f.must(os.Chmod(f.tree.Abs(entry.Path(name)), 0o600+os.FileMode(i%0o100)))
		_, err := r.scanner.Names(t.Context(), entry.Root, []string{name})
		f.must(err)
	}
	_, err = r.scanner.NoticeOtherNames()
	f.must(err)

	// The count rises with each notice and each commit.
	if writes := f.opts.State.Change() - before; writes > 3*names {
		t.Errorf("%d notices and commits for %d names", writes, names)
	}
	for i := range names {
		queued, err := f.opts.State.Queued(entry.Path(fmt.Sprint(i)))
		if err != nil || !queued {
			t.Fatalf("name %d is not queued: %v", i, err)
		}
	}
}
