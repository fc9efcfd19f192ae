package entry

import (
	"strings"
	"time"
)

// Delay is why a path's last worker put it off. The zero value is that none has.
type Delay struct {
	Reason  string
	Backoff Backoff
	// Overdue is when it will have waited longer than the settings explain.
	Overdue time.Time
}

// Backoff says whether a file waits because it keeps changing. The values are stored in the state.
type Backoff uint8

const (
	NoBackoff Backoff = iota
	// BackedOff: it waits, unless any path leaves the source.
	BackedOff
	// Lagging: it goes on waiting when a path leaves another folder.
	Lagging
)

// Urgency is a cause to send a busy file before its time, from the weakest. The values are stored in the state.
type Urgency uint8

const (
	NotUrgent Urgency = iota
	// DistantDeparture: a path has left another folder.
	DistantDeparture
	// RelatedChange: a path has left its folder, or one of its companions has been stored.
	RelatedChange
	// Awaited: a user waits for it.
	Awaited
)

// companionSuffixes are those of the logs that SQLite and DuckDB keep beside a database.
var companionSuffixes = []string{"-wal", "-shm", "-journal", ".wal"}

// Companions are the names that a database and its logs would have, if this file is one of them.
// A log of another time than its database rolls that back.
func (p Path) Companions() []Path {
	database := p.database()
	var companions []Path
	for _, suffix := range append([]string{""}, companionSuffixes...) {
		if name := database + Path(suffix); name != p {
			companions = append(companions, name)
		}
	}
	return companions
}

// IsDatabaseLog goes by the name alone.
func (p Path) IsDatabaseLog() bool { return p.database() != p }

// database is the path without the suffix of a log.
func (p Path) database() Path {
	for _, suffix := range companionSuffixes {
		if stem, found := strings.CutSuffix(string(p), suffix); found {
			return Path(stem)
		}
	}
	return p
}
