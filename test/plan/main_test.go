// Package plan holds agent plan against the run that follows it, and tests dry runs and agent forget.
package plan

import (
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestMain(m *testing.M) { rig.Main(m) }

type amount struct{ Files, Bytes int64 }

type group struct {
	Cause    string
	Count    int
	Examples []struct{ Path string }
}

// planLine is the last line of agent plan --json.
type planLine struct {
	Files, Fail, Deleted, Requests int
	Bytes                          int64
	Seconds                        float64
	Basis, Destination             string

	New, Replaced, Excluded amount
	There                   amount         `json:"already_there"`
	ByKind                  map[string]int `json:"requests_by_kind"`
	Failures, Losses        []group
	Cost                    struct{ Requests, Monthly float64 }
	Link                    struct{ Rate float64 }
}

func runPlan(j *rig.Job, flags ...string) rig.Result {
	j.T.Helper()
	j.Proxy.ClearLog()
	return j.Agent.Run(append([]string{"plan"}, j.Args(flags...)...)...)
}

func planOf(j *rig.Job, exit int, flags ...string) planLine {
	j.T.Helper()
	return lastLine(j.T, runPlan(j, append(flags, "--json")...).WantExit(exit), "plan")
}

func lastLine(t testing.TB, result rig.Result, lineType string) planLine {
	t.Helper()
	result.Stdout = result.Stdout[strings.LastIndex(strings.TrimSpace(result.Stdout), "\n")+1:]
	lines := rig.Lines[planLine](result, lineType)
	rig.WantEqual(t, "the last lines of the type "+lineType, len(lines), 1)
	return lines[0]
}

func wantNoWrites(j *rig.Job) {
	j.T.Helper()
	j.WantRequests(0, append([]s3op.Op{s3op.PutCatalog}, s3op.Writes...)...)
}

// tooLong is a path whose key no provider holds.
func tooLong(name string) string { return strings.Repeat(strings.Repeat("d", 200)+"/", 6) + name }
