package reconcile

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/semaphore"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

const (
	// cachedGroups exceeds the number of outcomes that can be uncommitted. The index has the others.
	cachedGroups = 4096
	// cachedSiblings allows for a file whose names lie on several file systems of the destination.
	cachedSiblings = 4
	// maxFailedLeaders keeps the names of a file that cannot be stored from failing one at a time.
	maxFailedLeaders = 3
	// maxFollowers is how many names use their siblings at once. A copy on the server takes
	// more memory than an upload, and one chmod can call for any number of them.
	maxFollowers = 128
	// longestBlock is how long a leader can hold up workers. After that, the other names go back to the queue.
	longestBlock = 2 * time.Second
)

// groupID is equal exactly for the names of one version of one file.
type groupID struct {
	device, inode       uint64
	size                int64
	modTime, changeTime entry.Time
}

func groupOf(content *store.Content) groupID {
	id := groupID{device: content.Device, inode: content.Inode, size: content.Size}
	if !content.Remote() { // each name of a remote file has an object, and times, of its own
		id.modTime = content.ModTime
		id.changeTime = content.ChangeTime
	}
	return id
}

// linkGroups knows, of the hard-linked files that were met lately, which names are stored and which is being stored.
type linkGroups struct {
	mu      sync.Mutex
	leaders map[groupID]*leader
	groups  *simplelru.LRU[groupID, *linkGroup]
	// followers has a place for each name that is at work with a sibling. It is made with groups.
	followers *semaphore.Weighted
}

type linkGroup struct {
	siblings      []*Sibling // the latest first
	failedLeaders int
	// unshareable is set if the destination refuses to copy or to link.
	unshareable bool
}

// leader is the one name of a file that is worked on while no sibling is known.
type leader struct {
	since time.Time
	done  chan struct{}
}

// turn is what a name is to do next. If it is zero, the name is stored on its own.
type turn struct {
	use     *Sibling
	waitFor *leader
	lead    bool // it must call resign
}

// group needs the lock.
func (g *linkGroups) group(id groupID) *linkGroup {
	if g.groups == nil {
		g.groups, _ = simplelru.NewLRU[groupID, *linkGroup](cachedGroups, nil) // the size is valid
		g.leaders = map[groupID]*leader{}
		g.followers = semaphore.NewWeighted(maxFollowers)
	}
	group, known := g.groups.Get(id)
	if !known {
		group = &linkGroup{}
		g.groups.Add(id, group)
	}
	return group
}

func (g *linkGroups) nextTurn(id groupID, rejected []entry.Path) turn {
	g.mu.Lock()
	defer g.mu.Unlock()
	group := g.group(id)
	if group.unshareable {
		return turn{}
	}
	for _, sibling := range group.siblings {
		if !slices.Contains(rejected, sibling.Record.Path) {
			return turn{use: sibling}
		}
	}
	if group.failedLeaders >= maxFailedLeaders {
		return turn{}
	}
	if other := g.leaders[id]; other != nil {
		return turn{waitFor: other}
	}
	g.leaders[id] = &leader{since: time.Now(), done: make(chan struct{})}
	return turn{lead: true}
}

func (g *linkGroups) add(id groupID, sibling *Sibling) {
	g.mu.Lock()
	defer g.mu.Unlock()
	group := g.group(id)
	others := slices.DeleteFunc(group.siblings, func(other *Sibling) bool { return other.Record.Path == sibling.Record.Path })
	group.siblings = append([]*Sibling{sibling}, others[:min(len(others), cachedSiblings-1)]...)
	group.failedLeaders = 0
}

func (g *linkGroups) resign(id groupID, failed bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if failed {
		g.group(id).failedLeaders++
	}
	close(g.leaders[id].done)
	delete(g.leaders, id)
}

func (g *linkGroups) markUnshareable(id groupID) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.group(id).unshareable = true
}

// await reports whether the leader has finished in time.
func (l *leader) await(ctx context.Context) bool {
	select {
	case <-l.done:
		return true
	case <-time.After(longestBlock - time.Since(l.since)):
	case <-ctx.Done():
	}
	return false
}
