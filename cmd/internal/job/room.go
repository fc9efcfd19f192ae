package job

import (
	"errors"
	"fmt"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
)

// descriptorsPerJob is what a job needs while all are at work on a busy machine: for its state, its
// watcher, its scan and a few transfers. At rest it holds about a third of that.
const descriptorsPerJob = 64

var ErrNoRoom = errors.New("the limit on open files leaves no room for it")

// Room is how many jobs can be open at once.
func Room() int { return max(pace.DescriptorLimit()/descriptorsPerJob, 1) }

// CheckRoom fails for a job that comes after all those for which there is room.
func CheckRoom(place, jobs int) error {
	if place < Room() {
		return nil
	}
	return entry.WithCure(fmt.Errorf("%w (%d is enough for %d jobs)", ErrNoRoom, pace.DescriptorLimit(), Room()),
		fmt.Sprintf("raise it to %d or more, with ulimit -n or the unit's LimitNOFILE", jobs*descriptorsPerJob))
}
