package state

import (
	"database/sql"

	"sync-agent/state/entry"
)

// Groups is a scratch table that gathers values under keys, and gives them back in key order.
type Groups struct{ scratch *Reader }

func NewGroups() (*Groups, error) {
	scratch, err := newScratch("pairs (key BLOB, value BLOB, PRIMARY KEY (key, value))")
	if err != nil {
		return nil, err
	}
	return &Groups{scratch}, nil
}

func (g *Groups) Close() error { return g.scratch.Close() }

// Add takes pairs of a key and a value. A pair that is there already is dropped.
func (g *Groups) Add(pairs ...[2]string) error {
	args := make([]any, 0, 2*len(pairs))
	for _, pair := range pairs {
		args = append(args, []byte(pair[0]), []byte(pair[1]))
	}
	_, err := g.scratch.insertInto("pairs", "(?, ?)", args)
	return err
}

// Get returns a key's values in order. So that memory stays flat when everything
// has one key, it gives only the last and a page of the first.
func (g *Groups) Get(key string) ([]string, error) {
	scan := func(rows *sql.Rows) (value string, err error) {
		err = rows.Scan(&value)
		return value, err
	}
	values, err := collect(g.scratch, scan, "SELECT value FROM pairs WHERE key = ? ORDER BY value LIMIT ? + 0", []byte(key), page)
	if len(values) < page {
		return values, err
	}
	last, err := collect(g.scratch, scan, "SELECT value FROM pairs WHERE key = ? AND value > ? ORDER BY value DESC LIMIT 1", []byte(key), []byte(values[page-1]))
	return append(values, last...), err
}

// HasBelow reports whether any longer key starts with dir, which ends in a slash.
func (g *Groups) HasBelow(dir string) (bool, error) {
	from, until := subtree(entry.Path(dir))
	return g.scratch.exists("SELECT 1 FROM pairs WHERE key > ? AND key < ?", from, until)
}

// Each visits every key, in order, with what Get returns.
func (g *Groups) Each(visit func(key string, values []string) error) error {
	from := []byte{}
	for {
		pairs, err := collect(g.scratch, scanPair, "SELECT key, value FROM pairs WHERE key >= ? ORDER BY key, value LIMIT ? + 0", from, page)
		if err != nil || len(pairs) == 0 {
			return err
		}
		if err := visitAllButLast(pairs, visit); err != nil {
			return err
		}
		// The last key's values may go on after the page.
		last := pairs[len(pairs)-1][0]
		values, err := g.Get(last)
		if err != nil {
			return err
		}
		if err := visit(last, values); err != nil {
			return err
		}
		from = append([]byte(last), 0)
	}
}

func visitAllButLast(pairs [][2]string, visit func(key string, values []string) error) error {
	values := make([]string, len(pairs))
	start := 0
	for i, pair := range pairs[:len(pairs)-1] {
		values[i] = pair[1]
		if pair[0] == pairs[i+1][0] {
			continue
		}
		if err := visit(pair[0], values[start:i+1]); err != nil {
			return err
		}
		start = i + 1
	}
	return nil
}

func scanPair(rows *sql.Rows) (pair [2]string, err error) {
	err = rows.Scan(&pair[0], &pair[1])
	return pair, err
}
