package state

import (
	"database/sql"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// stateOfFormat1 makes a job's folder as the first release did, and runs more SQL in it.
func stateOfFormat1(t *testing.T, more string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	script, err := schema.ReadFile("schema/001.sql")
	succeed(t, err)
	pool, err := connect(filepath.Join(dir, fileName), url.Values{})
	succeed(t, err)
	defer pool.Close()
	_, err = pool.Exec(string(script) + `; PRAGMA user_version = 1;
		INSERT INTO job (name, source, destination, scope, writer, naming) VALUES ('job', '/src', 'dest', '', 'abc', '');` + more)
	succeed(t, err)
	return dir
}

func shapeOf(t *testing.T, r *Reader) []string {
	t.Helper()
	scan := func(rows *sql.Rows) (line string, err error) {
		err = rows.Scan(&line)
		return line, err
	}
	shape, err := collect(r, scan, `
		SELECT concat_ws(' ', s.name, c.cid, c.name, c.type, c."notnull", c.dflt_value, c.pk)
			FROM sqlite_schema s, pragma_table_info(s.name) c WHERE s.type = 'table'
		UNION ALL SELECT concat_ws(' ', name, sql) FROM sqlite_schema WHERE type != 'table'
		ORDER BY 1`)
	succeed(t, err)
	return shape
}

func TestAMigratedStateHasTheTablesOfANewOne(t *testing.T) {
	fresh, _ := openFresh(t)
	migrated, err := OpenReader(stateOfFormat1(t, ""))
	succeed(t, err)
	defer migrated.Close()

	if got, want := shapeOf(t, migrated), shapeOf(t, fresh.Reader); !slices.Equal(got, want) {
		t.Errorf("a migrated state has\n%q, and a new one\n%q", got, want)
	}
	job, err := migrated.Job()
	succeed(t, err)
	if job.ID != "abc" || len(job.Secret) != 16 {
		t.Errorf("the migrated job is %+v, want its old ID and a secret", job)
	}
}

func TestAnOldConfirmationCountsOnlyIfItWasForAMirror(t *testing.T) {
	for rules, want := range map[string]int64{`{"Mirror":true}`: 1, `{"Mirror":false}`: 0, ``: 0} {
		reader, err := OpenReader(stateOfFormat1(t, fmt.Sprintf(`
			UPDATE job SET rules = '%s', confirmed = 20;
			INSERT INTO dirs (id, path) VALUES (1, x'');
			INSERT INTO files (dir, name, version, doubt, size, etag, uploaded, part_size)
				VALUES (1, x'61', x'00', 0, 1, 'e', 1, 0), (1, x'62', x'00', 0, 1, 'e', 1, 0);
			UPDATE files SET gone = iif(name = x'61', 10, 30)`, rules)))
		succeed(t, err)
		deletions, err := reader.Deletions(time.Now())
		succeed(t, err)
		reader.Close()
		if deletions.Confirmed != want || deletions.Waiting != 2-want {
			t.Errorf("the rules %q give %+v, want %d of 2 confirmed", rules, deletions, want)
		}
	}
}
