package report

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/prune"
	"sync-agent/syncer/store"
)

var removalNouns = map[prune.Kind]string{
	prune.OldVersion:   "old version",
	prune.Deleted:      "deleted file",
	prune.Excluded:     "excluded file",
	prune.DeleteMarker: "delete marker",
	prune.CatalogPart:  "catalog object",
}

// removalTotals are a plan's, or a result's.
type removalTotals struct {
	Counts map[prune.Kind]int64 `json:"counts"`
	Bytes  int64                `json:"bytes"`
}

func newRemovalTotals() removalTotals { return removalTotals{Counts: map[prune.Kind]int64{}} }

func (t *removalTotals) add(r *prune.Removal) {
	t.Counts[r.Kind]++
	t.Bytes += r.Size
}

func (t *removalTotals) text() string {
	var parts []string
	for _, kind := range prune.Kinds {
		if count := t.Counts[kind]; count > 0 {
			parts = append(parts, counted(count, removalNouns[kind]))
		}
	}
	return english.WordSeries(parts, "and")
}

func counted(count int64, noun string) string {
	return humanize.Comma(count) + " " + english.PluralWord(int(count), noun, "")
}

type keptMomentLine struct {
	Type    string         `json:"type"`
	Moment  string         `json:"moment"`
	Reasons []prune.Reason `json:"reasons"`
}

type prunePlanLine struct {
	Type     string `json:"type"`
	Location string `json:"location"`
	Moments  int    `json:"moments"`
	Kept     int    `json:"kept"`
	removalTotals
	Unknown int64 `json:"unknown"`
}

type removalLine struct {
	Type      string     `json:"type"`
	Status    string     `json:"status"`
	Kind      prune.Kind `json:"kind"`
	Key       entry.Path `json:"key"`
	VersionID string     `json:"version_id,omitempty"`
	Size      int64      `json:"size"`
	Cause     string     `json:"cause,omitempty"`
	Cure      string     `json:"cure,omitempty"`
}

// ShowPrune prints a plan, and reports whether it removes anything.
func (c *Console) ShowPrune(ctx context.Context, location string, plan *prune.Plan) (hasWork bool, err error) {
	line := prunePlanLine{Type: "prune_plan", Location: location, Moments: plan.Moments, Kept: len(plan.Kept), removalTotals: newRemovalTotals()}
	if !c.JSON {
		c.Printf("%s: keep %d of %s", entry.Printable(location), line.Kept, counted(int64(line.Moments), "moment"))
	}
	for _, moment := range plan.Kept {
		c.showKept(moment)
	}
	line.Unknown, err = plan.Show(ctx, func(r *prune.Removal) {
		line.add(r)
		if c.Verbose {
			c.showRemoval("planned", r, nil)
		}
	})
	if err != nil {
		return false, err
	}
	hasWork = len(line.Counts) > 0
	switch {
	case c.JSON:
		Emit(c, line)
	case hasWork:
		c.Printf("To remove: %s (%s)", line.text(), Bytes(line.Bytes))
	default:
		c.Printf("Nothing to remove")
	}
	if !c.JSON && line.Unknown > 0 {
		c.Printf("Left alone, as unknown to any catalog: %s", counted(line.Unknown, "old version"))
	}
	return hasWork, c.Flush()
}

func (c *Console) showKept(moment prune.Moment) {
	if c.JSON {
		Emit(c, keptMomentLine{Type: "kept_moment", Moment: catalog.FormatMoment(moment.Time), Reasons: moment.Reasons})
		return
	}
	reasons := make([]string, len(moment.Reasons))
	for i, reason := range moment.Reasons {
		reasons[i] = string(reason)
	}
	c.Printf("  %-29s  %s", catalog.FormatMoment(moment.Time), strings.Join(reasons, ", "))
}

func (c *Console) showRemoval(status string, r *prune.Removal, refusal error) {
	line := removalLine{Type: "removal", Status: status, Kind: r.Kind, Key: entry.Path(r.Key), VersionID: r.VersionID, Size: r.Size}
	text := fmt.Sprintf("%s: %s %s", status, removalNouns[r.Kind], entry.Printable(string(r.Key)))
	if r.VersionID != "" {
		text += " (" + entry.Printable(r.VersionID) + ")"
	}
	if refusal != nil {
		line.Cause = refusal.Error()
		line.Cure = cureOfRefusal(refusal)
		text += ": " + entry.Printable(line.Cause)
	}
	if c.JSON {
		Emit(c, line)
	} else {
		c.Printf("%s", text)
	}
}

const lockCure = "if they are under Object Lock, prune again once that has ended; or else grant s3:DeleteObject and s3:DeleteObjectVersion"

func cureOfRefusal(refusal error) string {
	if errors.Is(refusal, store.ErrDenied) || errors.Is(refusal, store.ErrRejected) {
		return lockCure
	}
	return "prune again later"
}

// Pruning prints what becomes of a plan.
type Pruning struct {
	console *Console
	summary pruneSummaryLine
	cure    string
}

type pruneSummaryLine struct {
	Type string `json:"type"`
	removalTotals
	Refused int64 `json:"refused"`
	Spared  int64 `json:"spared"`
}

func NewPruning(c *Console) *Pruning {
	return &Pruning{console: c, summary: pruneSummaryLine{Type: "prune_summary", removalTotals: newRemovalTotals()}}
}

func (p *Pruning) Removed(r *prune.Removal) {
	p.summary.add(r)
	if p.console.Verbose {
		p.console.showRemoval("removed", r, nil)
	}
}

// refusalsShown are as many as text names without -v.
const refusalsShown = 100

func (p *Pruning) Refused(r *prune.Removal, refusal error) {
	p.summary.Refused++
	p.cure = cureOfRefusal(refusal)
	if c := p.console; c.JSON || c.Verbose || p.summary.Refused <= refusalsShown {
		c.showRemoval("refused", r, refusal)
	}
}

func (p *Pruning) Spared(r *prune.Removal) {
	p.summary.Spared++
	if p.console.Verbose {
		p.console.showRemoval("spared", r, nil)
	}
}

// End prints the totals, also of a run that err has cut short, and returns the command's error.
func (p *Pruning) End(err error) error {
	if p.console.JSON {
		Emit(p.console, p.summary)
	} else {
		p.printSummary()
	}
	if err == nil && p.summary.Refused > 0 {
		return Incomplete
	}
	return err
}

func (p *Pruning) printSummary() {
	c := p.console
	s := &p.summary
	if len(s.Counts) > 0 {
		c.Printf("Removed %s, which freed %s", s.text(), Bytes(s.Bytes))
	}
	if s.Spared > 0 {
		c.Printf("Spared %s, for a key that has been written meanwhile or still has older versions", counted(s.Spared, "object"))
	}
	if s.Refused > 0 {
		c.Printf("The server refused to remove %s: %s", counted(s.Refused, "object"), p.cure)
	}
}
