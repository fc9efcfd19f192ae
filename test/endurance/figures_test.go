package endurance

import (
	"database/sql"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/mattn/go-sqlite3"

	"sync-agent/test/rig"
)

// A figure may grow by its slack, which is what pools and bounded tables may gain.
type figure struct {
	name  string
	value int64
	slack int64
	// perKept is what it may also gain for each record of a deleted file whose object is kept.
	perKept int64
}

func processFigures(monitor *rig.Monitor, withResident bool) []figure {
	figures := []figure{
		{name: "process_open_fds", slack: 20},
		{name: "go_goroutines", slack: 30},
		{name: "go_gc_heap_live_bytes", slack: 4 * rig.MiB, perKept: viewedBytes},
	}
	if withResident {
		// The heap is let grow to twice what is live, and SQLite's caches fill as a state grows.
		perKept := int64(2*viewedBytes + recordBytes)
		figures = append(figures, figure{name: "process_resident_memory_bytes", slack: 8 * rig.MiB, perKept: perKept})
	}
	for i := range figures {
		figures[i].value = int64(monitor.Series(figures[i].name))
	}
	return figures
}

const (
	// recordBytes is a record's share of the state, with its indexes and its folder.
	recordBytes = 400
	// viewedBytes is a kept file's share of the names that the kernel has looked up in the view, which holds up to 60,000.
	viewedBytes = 400
	// segmentsInADay bounds the tables that have a row for each segment of the last day or week.
	segmentsInADay = 24 * 3600 / 13
	// longestLog is the size at which SQLite begins its write-ahead log anew, and a transaction more.
	longestLog = 34 * rig.MiB
)

// jobState reads a running job's state.
type jobState struct {
	t   *testing.T
	dir string
	db  *sql.DB
}

func openStates(t *testing.T, stateDir string) (states []jobState) {
	files, err := filepath.Glob(filepath.Join(stateDir, "*", "state.db"))
	rig.Must(t, err)
	for _, file := range files {
		db, err := sql.Open("sqlite3", "file:"+file+"?mode=ro")
		rig.Must(t, err)
		t.Cleanup(func() { db.Close() })
		states = append(states, jobState{t: t, dir: filepath.Dir(file), db: db})
	}
	return states
}

func queryOne[T int64 | string](s jobState, query string) (value T) {
	rig.Must(s.t, s.db.QueryRow(query).Scan(&value))
	return value
}

// kept counts the records that deleted files have left under deletes: keep.
func (s jobState) kept() int64 {
	return queryOne[int64](s, "SELECT count(*) FROM files, job WHERE gone IS NOT NULL AND NOT mirror")
}

// figures are the rows of every table, and the bytes of the state's files.
func (s jobState) figures() []figure {
	job := queryOne[string](s, "SELECT name FROM job")
	keeps := queryOne[int64](s, "SELECT NOT mirror FROM job")
	var figures []figure
	for table := range strings.FieldsSeq(queryOne[string](s, "SELECT group_concat(name, ' ') FROM sqlite_schema WHERE type = 'table'")) {
		rows := figure{name: job + ": rows in " + table, value: queryOne[int64](s, "SELECT count(*) FROM "+table), slack: 30}
		switch table {
		case "files", "dirs":
			rows.perKept = keeps
		case "departures", "rewrites":
			rows.slack = max(segmentsInADay-rows.value, 0)
		case "moments":
			rows.slack = max(7*segmentsInADay-rows.value, 0)
		}
		figures = append(figures, rows)
	}
	files := figure{name: job + ": bytes of state", slack: 256 * rig.KiB, perKept: keeps * recordBytes}
	log := figure{name: job + ": bytes of write-ahead log"}
	rig.Must(s.t, filepath.Walk(s.dir, func(path string, info fs.FileInfo, err error) error {
		switch {
		case err != nil:
			return err
		case strings.HasSuffix(path, "-wal"):
			log.value = info.Size()
		default:
			files.value += info.Size()
		}
		return nil
	}))
	log.slack = max(longestLog-log.value, 0)
	return append(figures, files, log)
}
