package scan

import (
	"sync"

	"sync-agent/state"
	"sync-agent/state/entry"
)

// pieces remembers the listings that come in pieces: a huge directory's, a bucket's or a list's.
type pieces struct {
	mu         sync.Mutex
	seen       *state.Seen          // made on demand
	met        map[entry.Path]int64 // by a listing's Dir: how many of its paths have records that are not gone
	departures int64                // the state's, before the first piece was compared
}

// add drops the items that came before: a bucket's pages can overlap,
// and a directory that changes while it is read can repeat a name.
func (p *pieces) add(db *state.DB, items []entry.Item) ([]entry.Item, error) {
	seen, err := p.open(db)
	if err != nil {
		return nil, err
	}
	return seen.Add(items)
}

func (p *pieces) open(db *state.DB) (seen *state.Seen, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.seen == nil {
		p.departures = db.Departures()
		p.seen, err = state.NewSeen()
	}
	return p.seen, err
}

func (p *pieces) close() {
	if p.seen != nil {
		p.seen.Close()
	}
}

func (p *pieces) countMet(dir entry.Path, records int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.met == nil {
		p.met = map[entry.Path]int64{}
	}
	p.met[dir] += records
}

// metAll reports whether the pieces have met every record, so that none can be missing. Counting
// is enough unless some path has left meanwhile: it would make up for one that was not met.
func (p *pieces) metAll(db *state.DB, dir entry.Path, deep bool) (bool, error) {
	present, err := db.CountPresent(dir, deep)
	departures := db.Departures()
	p.mu.Lock()
	defer p.mu.Unlock()
	return present == p.met[dir] && departures == p.departures, err
}
