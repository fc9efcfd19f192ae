package report

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
)

// PastPrinter prints what agent history has found.
type PastPrinter struct {
	Console *Console
	// Job is empty if there is no config.
	Job string
}

const momentHeading = "RESTORE --at"

// table aligns cells, which must be printable, below the job's name.
func (p PastPrinter) table(rows [][]string) {
	p.heading()
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(aligned, strings.Join(row, "\t"))
	}
	_ = aligned.Flush() // a Builder takes everything
	for line := range strings.Lines(text.String()) {
		p.Console.Printf("%s", strings.TrimRight(line, " \n"))
	}
}

func (p PastPrinter) heading() {
	if p.Job != "" {
		p.Console.Printf("%s:", entry.Printable(p.Job))
	}
}

func localTime(t time.Time) string { return t.Local().Format(time.DateTime) }

// optionalMoment is empty for the zero time.
func optionalMoment(moment time.Time) string {
	if moment.IsZero() {
		return ""
	}
	return catalog.FormatMoment(moment)
}

type periodLine struct {
	Type   string    `json:"type"`
	Job    string    `json:"job,omitempty"`
	Period string    `json:"period"`
	Start  time.Time `json:"start"`
	Moment string    `json:"moment"`
	entry.Activity
	MassChange bool `json:"mass_change,omitempty"`
}

type massChangeLine struct {
	Type      string    `json:"type"`
	Job       string    `json:"job,omitempty"`
	Began     time.Time `json:"began"`
	Ended     time.Time `json:"ended"`
	LastGood  string    `json:"last_good,omitempty"`
	Confirmed bool      `json:"confirmed"`
}

type oldestLine struct {
	Type   string `json:"type"`
	Job    string `json:"job,omitempty"`
	Moment string `json:"moment,omitempty"`
}

// periodForms are each period's name, and the layout of its start.
var periodForms = map[catalog.Period]struct{ name, layout string }{
	catalog.Hour: {"hour", "2006-01-02 15:04"},
	catalog.Day:  {"day", time.DateOnly},
}

// Timeline takes the catalog's oldest moment, and whether the timeline stops short of that.
func (p PastPrinter) Timeline(timeline *catalog.Overview, oldest time.Time, hasMore bool) {
	if p.Console.JSON {
		p.emitTimeline(timeline, oldest)
		return
	}
	rows := [][]string{{"PERIOD", "ADDED", "CHANGED", "DELETED", "BYTES", momentHeading, ""}}
	for _, i := range timeline.Intervals {
		var mark string
		if i.Mass != nil {
			mark = "MASS CHANGE"
		}
		rows = append(rows, []string{
			i.Start.Format(periodForms[i.Period].layout), humanize.Comma(i.Added), humanize.Comma(i.Changed), humanize.Comma(i.Deleted),
			Bytes(i.Bytes), catalog.FormatMoment(i.Moment), mark,
		})
	}
	if len(timeline.Intervals) == 0 {
		rows = [][]string{{"No period in this time ends with other files than it began with."}}
	}
	p.table(rows)
	for _, mass := range timeline.MassChanges {
		p.Console.Printf("%s", describeMassChange(mass))
	}
	switch {
	case oldest.IsZero():
	case hasMore:
		p.Console.Printf("The oldest moment is %s; --since shows more.", catalog.FormatMoment(oldest))
	default:
		p.Console.Printf("The oldest moment is %s", catalog.FormatMoment(oldest))
	}
}

func describeMassChange(mass *catalog.MassChange) string {
	standing := "not confirmed"
	if mass.Confirmed {
		standing = "confirmed"
	}
	text := fmt.Sprintf("A mass change from %s to %s, %s.", localTime(mass.Began), localTime(mass.Ended), standing)
	if mass.LastGood.IsZero() {
		return text + " The catalog has no moment before it."
	}
	return text + " The last good moment is " + catalog.FormatMoment(mass.LastGood)
}

func (p PastPrinter) emitTimeline(timeline *catalog.Overview, oldest time.Time) {
	for _, i := range timeline.Intervals {
		Emit(p.Console, periodLine{
			Type: "period", Job: p.Job, Period: periodForms[i.Period].name, Start: i.Start,
			Moment: catalog.FormatMoment(i.Moment), Activity: i.Activity, MassChange: i.Mass != nil,
		})
	}
	for _, mass := range timeline.MassChanges {
		Emit(p.Console, massChangeLine{
			Type: "mass_change", Job: p.Job, Began: mass.Began, Ended: mass.Ended,
			LastGood: optionalMoment(mass.LastGood), Confirmed: mass.Confirmed,
		})
	}
	Emit(p.Console, oldestLine{Type: "oldest", Job: p.Job, Moment: optionalMoment(oldest)})
}
