package report

import (
	"math"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/plan"
	"sync-agent/syncer/store"
)

// Plan is what a run of one job would do, take and cost.
type Plan struct {
	Job, Source, Destination string

	Found  Found
	Counts entry.Counts
	Survey *plan.Survey
	Load   store.Load
	// Caveats are the settings by which a restore would differ from the tree.
	Caveats []string

	Start time.Time
	Time  plan.Estimate
	Basis Basis
	Link  plan.Link

	Cost *plan.Cost // nil without prices
	// MayHaveMinimum is set if the job has a storage class, and no least size was given for that.
	MayHaveMinimum bool
}

// Found is how a plan knows what its destination has.
type Found string

const (
	Looked       Found = "looked"
	NoBucket     Found = "no_bucket"
	AssumedEmpty Found = "assumed_empty"
)

// Basis is where a plan's time comes from.
type Basis string

const (
	ByProbe  Basis = "probe"
	ByRate   Basis = "rate"
	ByLimits Basis = "limits"
	// NoRate makes the time only the least that it can be.
	NoRate Basis = "none"
)

const foldersShown = 5

// planFigures are in a plan's line, and in that of several together.
type planFigures struct {
	Files    int64   `json:"files"`
	Bytes    int64   `json:"bytes"`
	Requests int64   `json:"requests"`
	Seconds  float64 `json:"seconds"`
	Basis    Basis   `json:"basis"`
	Fail     int64   `json:"fail"`
}

type planLine struct {
	Type string `json:"type"`
	Job  string `json:"job"`
	planFigures
	Waiting     float64 `json:"waiting_seconds,omitempty"`
	Destination Found   `json:"destination"`
	plan.Amounts
	Deleted        int64            `json:"deleted"`
	DeletesHeld    int64            `json:"deletes_held,omitempty"`
	Thaws          int64            `json:"thaws,omitempty"`
	RequestsByKind map[string]int64 `json:"requests_by_kind"`
	Folders        []plan.Folder    `json:"folders,omitempty"`
	Sizes          plan.Histogram   `json:"sizes"`
	Ages           plan.Histogram   `json:"ages"`
	Failures       []*plan.Group    `json:"failures,omitempty"`
	Losses         []*plan.Group    `json:"losses,omitempty"`
	Caveats        []string         `json:"caveats,omitempty"`
	Link           plan.Link        `json:"link,omitzero"`
	Cost           *plan.Cost       `json:"cost,omitempty"`
}

func (p *Plan) figures() planFigures {
	return planFigures{
		Files:    p.Counts.OK,
		Bytes:    p.Counts.Bytes,
		Requests: p.Load.AllRequests(),
		Seconds:  toMilliseconds(p.Time.Elapsed),
		Basis:    p.Basis,
		Fail:     p.Counts.Fail + p.Counts.Pending,
	}
}

func toMilliseconds(seconds float64) float64 { return math.Round(seconds*1000) / 1000 }

func (p *Plan) Print(c *Console) error {
	if !c.JSON {
		return p.printText(c)
	}
	byKind := map[string]int64{}
	for kind := range store.RequestKinds {
		byKind[kind.String()] = p.Load.Requests[kind]
	}
	Emit(c, planLine{
		Type:           "plan",
		Job:            p.Job,
		planFigures:    p.figures(),
		Waiting:        toMilliseconds(p.Time.Waiting),
		Destination:    p.Found,
		Amounts:        p.Survey.Amounts,
		Deleted:        p.Counts.Deleted,
		DeletesHeld:    p.Counts.DeletesHeld,
		Thaws:          p.Load.Thaws,
		RequestsByKind: byKind,
		Folders:        p.Survey.Folders.Largest(foldersShown),
		Sizes:          p.Survey.Sizes,
		Ages:           p.Survey.Ages,
		Failures:       p.Survey.Failures.All(),
		Losses:         p.Survey.Losses.All(),
		Caveats:        p.Caveats,
		Link:           p.Link,
		Cost:           p.Cost,
	})
	return nil
}

type planTotalLine struct {
	Type string `json:"type"`
	planFigures
	Cost *plan.Cost `json:"cost,omitempty"`
}

// PrintPlanTotal follows the plans of several jobs, which together take that long.
func (c *Console) PrintPlanTotal(plans []*Plan, seconds float64) {
	total := planTotalLine{Type: "plan_total", planFigures: planFigures{Seconds: toMilliseconds(seconds), Basis: plans[0].Basis}}
	if plans[0].Cost != nil {
		total.Cost = &plan.Cost{}
	}
	for _, p := range plans {
		own := p.figures()
		total.Files += own.Files
		total.Bytes += own.Bytes
		total.Requests += own.Requests
		total.Fail += own.Fail
		if own.Basis == NoRate {
			total.Basis = NoRate
		}
		if p.Cost != nil {
			total.Cost.Add(p.Cost)
		}
	}
	if c.JSON {
		Emit(c, total)
		return
	}
	c.Printf("all %d jobs, side by side: %s, %s in %s, %s", len(plans),
		Files(total.Files), Bytes(total.Bytes), counted(total.Requests, "request"), aboutHowLong(seconds, total.Basis))
	if total.Cost != nil {
		c.Printf("  cost: %s", describeCost(total.Cost))
	}
}
