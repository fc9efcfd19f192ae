package state

import (
	"net/url"
	"time"
)

// Origin says whose a state is. Every format has it.
type Origin struct {
	Identity
	Rules   string // see Reader.Rules
	Scanned time.Time
}

// ReadOrigin leaves a state of an earlier format as it is, since it may be another agent's.
func ReadOrigin(dir string) (origin Origin, err error) {
	r := &Reader{dir: dir}
	if err := r.connectReaders(url.Values{"mode": {"rw"}, "_query_only": {"1"}}); err != nil {
		return Origin{}, err
	}
	defer r.Close()
	row := r.pool.QueryRowContext(background, "SELECT source, destination, scope, rules, scanned FROM job")
	err = row.Scan(&origin.Source, &origin.Destination, &origin.Scope, &origin.Rules, packedTime{&origin.Scanned})
	return origin, r.describe(err)
}
