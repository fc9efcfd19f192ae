package report

import (
	"slices"
	"strings"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
)

// VersionRow is a version, and whether the bucket has it. That is not asked of a path that has left.
type VersionRow struct {
	*catalog.Version
	Presence catalog.Presence
	Err      error // why the presence is unknown
}

type versionLine struct {
	Type     string        `json:"type"`
	Job      string        `json:"job,omitempty"`
	Path     entry.Path    `json:"path"`
	Key      entry.Key     `json:"key"`
	Change   catalog.Event `json:"change"`
	Other    entry.Path    `json:"other,omitempty"`
	Recorded time.Time     `json:"recorded"`
	Moment   string        `json:"moment"`
	Size     int64         `json:"size"`
	// Modified is text, since a time.Time cannot be written with every year that a file may have.
	Modified  string           `json:"modified"`
	VersionID string           `json:"version_id,omitempty"`
	Object    catalog.Presence `json:"object,omitempty"`
	Cause     string           `json:"cause,omitempty"`
}

type moreLine struct {
	Type string `json:"type"`
	Job  string `json:"job,omitempty"`
}

func (p PastPrinter) emitVersion(row VersionRow) {
	e := row.Entry
	line := versionLine{
		Type: "version", Job: p.Job, Path: e.InTree, Key: e.Key, Change: row.Event,
		Recorded: row.Recorded, Moment: catalog.FormatMoment(row.Moment),
		Size: e.Size, Modified: e.ModTime.Std().Format(time.RFC3339Nano), VersionID: e.VersionID, Object: row.Presence,
	}
	if row.Other != nil {
		line.Other = row.Other.InTree
	}
	if row.Err != nil {
		line.Cause = entry.Explain(row.Err)
	}
	Emit(p.Console, line)
}

// Versions takes them newest first, and whether older ones are left out.
func (p PastPrinter) Versions(rows []VersionRow, hasMore bool) {
	if p.Console.JSON {
		for _, row := range rows {
			p.emitVersion(row)
		}
		if hasMore {
			Emit(p.Console, moreLine{Type: "more", Job: p.Job})
		}
		return
	}
	cells := [][]string{{"STORED", "SIZE", "MODIFIED", "IN BUCKET", momentHeading, "PATH", "CHANGE"}}
	for _, row := range rows {
		size, modified := "-", "-"
		if !row.HasLeft() {
			size = Bytes(row.Entry.Size)
			modified = localTime(row.Entry.ModTime.Std())
		}
		cells = append(cells, []string{
			localTime(row.Recorded), size, modified, presenceWords[row.Presence],
			catalog.FormatMoment(row.Moment), row.Entry.InTree.String(), describeChange(row.Version),
		})
	}
	p.table(cells)
	if hasMore {
		p.Console.Printf("There are older versions; --limit 0 shows all.")
	}
	if i := slices.IndexFunc(rows, func(row VersionRow) bool { return row.Err != nil }); i >= 0 {
		p.Console.Printf("The bucket could not be asked about some: %s", entry.Explain(rows[i].Err))
	}
}

var presenceWords = map[catalog.Presence]string{
	"":                      "-",
	catalog.VersionPresent:  "yes",
	catalog.VersionArchived: "archived",
	catalog.VersionGone:     "no",
	catalog.VersionUnknown:  "unknown",
}

func describeChange(v *catalog.Version) string {
	words := strings.ReplaceAll(string(v.Event), "_", " ")
	if v.Other == nil {
		return words
	}
	return words + " " + v.Other.InTree.String()
}

// GoneFolder takes the newest versions of a folder that the tree no longer has. The first is its departure.
func (p PastPrinter) GoneFolder(versions []*catalog.Version) {
	for _, v := range versions {
		switch {
		case p.Console.JSON:
			p.emitVersion(VersionRow{Version: v})
		case v.HasLeft():
			p.Console.Printf("%s was %s at %s", v.Entry.InTree, describeChange(v), localTime(v.Recorded))
		default:
			p.Console.Printf("The last moment with %s is %s", v.Entry.InTree, catalog.FormatMoment(v.Moment))
		}
	}
}
