package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"sync-agent/state/entry"
	"sync-agent/syncer/plan"
	"sync-agent/syncer/store"
)

func (p *Plan) printText(c *Console) error {
	c.Printf("%s: %s to %s%s", entry.Printable(p.Job), entry.Printable(p.Source), entry.Printable(p.Destination), map[Found]string{
		NoBucket:     ", whose bucket does not exist yet",
		AssumedEmpty: ", taken for empty",
	}[p.Found])
	lines := p.amountRows()
	p.addRunRows(&lines)
	for _, line := range append(lines, p.breakdown()...) {
		c.Printf("%s", line)
	}
	if len(p.Caveats) > 0 || len(p.Survey.Losses.All()) > 0 {
		c.Printf("\n  would not come back as it is:")
	}
	for _, caveat := range p.Caveats {
		c.Printf("    %s", caveat)
	}
	if err := printGroups(c, &p.Survey.Losses); err != nil {
		return err
	}
	if len(p.Survey.Failures.All()) > 0 {
		c.Printf("\n  would fail:")
	}
	return printGroups(c, &p.Survey.Failures)
}

func describeAmount(amount plan.Amount) string {
	return Files(amount.Files) + ", " + Bytes(amount.Bytes)
}

func (p *Plan) amountRows() (lines rows) {
	amounts := &p.Survey.Amounts
	lines.add("new", describeAmount(amounts.New))
	lines.add("replaced", describeAmount(amounts.Replaced))
	lines.add("unchanged", describeAmount(amounts.There)+" already there")
	excluded := describeAmount(amounts.Excluded)
	if amounts.MoreExcluded {
		excluded += ", and more that is not counted"
	}
	lines.add("excluded", excluded)
	switch counts := &p.Counts; {
	case counts.DeletesHeld > 0:
		lines.add("deleted", fmt.Sprintf("%s, and %s held", Files(counts.Deleted), humanize.Comma(counts.DeletesHeld)))
	case counts.Deleted > 0:
		lines.add("deleted", Files(counts.Deleted))
	}
	return lines
}

func (p *Plan) addRunRows(lines *rows) {
	sent := Bytes(p.Counts.Bytes)
	if spared := p.Survey.Amounts.New.Bytes + p.Survey.Amounts.Replaced.Bytes - p.Counts.Bytes; spared > 0 {
		sent += fmt.Sprintf("; the other %s are copied or resumed at the destination", Bytes(spared))
	}
	lines.add("to send", sent)
	lines.add("requests", describeRequests(&p.Load))
	lines.add("time", p.describeTime())
	lines.add("", p.describeBasis())
	if p.Load.Thaws > 0 {
		lines.add("", "and the wait for "+counted(p.Load.Thaws, "archived object")+" to thaw")
	}
	if p.Cost != nil {
		lines.add("cost", describeCost(p.Cost))
	}
	if p.MayHaveMinimum {
		lines.add("", "if the storage class bills small objects as larger ones, give --min-billable-size")
	}
}

func describeRequests(load *store.Load) string {
	var kinds []string
	for kind := range store.RequestKinds {
		if count := load.Requests[kind]; count > 0 {
			kinds = append(kinds, humanize.Comma(count)+" "+kind.String())
		}
	}
	if len(kinds) == 0 {
		return "none"
	}
	return humanize.Comma(load.AllRequests()) + ": " + strings.Join(kinds, ", ")
}

func (p *Plan) describeTime() string {
	text := aboutHowLong(p.Time.Elapsed, p.Basis)
	if p.Time.Waiting > 0 {
		text += ", with " + howLong(p.Time.Waiting) + " outside the window"
	}
	const century = 100 * 365 * 24 * time.Hour
	if p.Basis != NoRate && p.Time.Elapsed >= time.Hour.Seconds() && p.Time.Elapsed < century.Seconds() {
		end := p.Start.Add(time.Duration(p.Time.Elapsed) * time.Second)
		text += "; until " + end.Format("Mon 2006-01-02 15:04") + " if it starts now"
	}
	return text
}

func (p *Plan) describeBasis() string {
	link := p.Link
	switch p.Basis {
	case ByProbe:
		return fmt.Sprintf("probed: %s/s, %s/s on one connection, %s requests/s, %.1f ms a request",
			Bytes(int64(link.Total)), Bytes(int64(link.PerConnection)), humanize.Comma(int64(link.Requests)), 1000*link.RoundTrip)
	case ByRate:
		return fmt.Sprintf("at %s/s or any lower limit, if the disks and the server keep up", Bytes(int64(link.Total)))
	case ByLimits:
		return "by the limits, if the link keeps up; --probe or --rate tells"
	case NoRate:
	}
	return "no rate is known: give --rate, or measure it with --probe"
}

func aboutHowLong(seconds float64, basis Basis) string {
	if basis == NoRate {
		return "at least " + howLong(seconds)
	}
	return "about " + howLong(seconds)
}

// howLong is as precise as an estimate can be.
func howLong(seconds float64) string {
	const minute, hour, day = 60, 60 * 60, 24 * 60 * 60
	switch {
	case seconds < 2*minute:
		return fmt.Sprintf("%.1f s", seconds)
	case seconds < 2*hour:
		return fmt.Sprintf("%.0f minutes", seconds/minute)
	case seconds < 2*day:
		return fmt.Sprintf("%.1f hours", seconds/hour)
	}
	return fmt.Sprintf("%.1f days", seconds/day)
}

func describeCost(cost *plan.Cost) string {
	text := fmt.Sprintf("%.2f for requests, %.2f for transfer, then %.2f a month for %s",
		cost.Requests, cost.Transfer, cost.Monthly, Bytes(cost.BilledBytes))
	if cost.MonthlyInAll > cost.Monthly {
		text += fmt.Sprintf(" (%.2f with what is there)", cost.MonthlyInAll)
	}
	return text
}

// breakdown sets the two histograms side by side, above the largest folders.
func (p *Plan) breakdown() (lines []string) {
	if p.Counts.OK == 0 {
		return nil
	}
	cell := func(label, files, bytes string) string { return fmt.Sprintf("%-13s %11s %8s", label, files, bytes) }
	class := func(c plan.Class) string { return cell(c.Label, humanize.Comma(c.Files), Bytes(c.Bytes)) }
	lines = append(lines, "", "  "+cell("by size", "files", "bytes")+"     "+cell("by age", "files", "bytes"))
	for i := range p.Survey.Sizes {
		lines = append(lines, "  "+class(p.Survey.Sizes[i])+"     "+class(p.Survey.Ages[i]))
	}
	label := "largest"
	for i, folder := range p.Survey.Folders.Largest(foldersShown) {
		if i == 0 {
			lines = append(lines, "")
		}
		lines = append(lines, "  "+cell(label, humanize.Comma(folder.Files), Bytes(folder.Bytes))+"  "+entry.Printable(string(folder.Path)))
		label = ""
	}
	return lines
}

func printGroups(c *Console, groups *plan.Groups) error {
	for _, group := range groups.All() {
		c.Printf("    %s: %s", counted(group.Count, "path"), entry.Explain(entry.Refusal(group.Cause, group.Cure)))
		var shown int64
		err := groups.Each(group, func(member plan.Member) {
			shown++
			if member.Cause == "" {
				c.Printf("      %s", member.Path)
			} else {
				c.Printf("      %s: %s", member.Path, entry.Printable(member.Cause))
			}
		})
		if err != nil {
			return err
		}
		if shown < group.Count {
			c.Printf("      and %s more, which -v lists", humanize.Comma(group.Count-shown))
		}
	}
	return nil
}
