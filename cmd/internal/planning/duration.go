package planning

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"sync-agent/cmd/internal/report"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/plan"
	"sync-agent/syncer/probe"
)

func (p *planner) addTime(ctx context.Context, result *report.Plan, pass time.Duration) (err error) {
	link := p.Given
	link.RoundTrip = cmp.Or(link.RoundTrip, result.Load.RoundTrip.Seconds())
	if p.Probe {
		link, err = p.probe(ctx, result)
		if err != nil {
			return &entry.Failure{Err: fmt.Errorf("probe the rate: %w", err), Cure: entry.CureOf(err)}
		}
	}
	model := plan.Model{
		Load:     result.Load,
		Link:     link,
		InFlight: p.wiring.Pacing.Endpoints.MostInFlight,
		Pass:     pass,
		Limits:   optionsOf(p.config.Limit(), p.Config.TotalLimit()),
		Window:   p.config.Shifts(),
		Start:    time.Now().In(p.config.TimeZone.Location()),
	}
	result.Start = model.Start
	result.Link = link
	result.Time = model.Estimate()
	switch {
	case p.Probe:
		result.Basis = report.ByProbe
	case link.Total > 0:
		result.Basis = report.ByRate
	case model.IsLimited():
		result.Basis = report.ByLimits
	default:
		result.Basis = report.NoRate
	}
	return nil
}

func optionsOf(limits ...*pace.Limit) (options []pace.LimitOptions) {
	for _, limit := range limits {
		if limit != nil {
			options = append(options, limit.LimitOptions)
		}
	}
	return options
}

func (p *planner) probe(ctx context.Context, result *report.Plan) (plan.Link, error) {
	scratch, err := p.wiring.DestinationBucket().OpenScratch(ctx)
	if err != nil {
		return plan.Link{}, err
	}
	defer scratch.Close()
	p.wiring.Note(events.Note{Text: "probing the rate with test objects in " + entry.Printable(scratch.String())})
	pacing := p.wiring.Pacing
	return probe.Run(ctx, probe.Options{Scratch: scratch, Endpoints: pacing.Endpoints, Budget: pacing.Budget, Load: result.Load})
}

// secondsTogether is for jobs that run side by side, and share the total limits and the fastest of their links.
func secondsTogether(options *Options, plans []*report.Plan) (seconds float64) {
	all := plan.Model{
		InFlight: pace.Endpoints{}.MostInFlight,
		Limits:   optionsOf(options.Config.TotalLimit()),
		Start:    plans[0].Start,
	}
	for _, own := range plans {
		all.Load.Add(&own.Load)
		seconds = max(seconds, own.Time.Elapsed)
		all.Link.Total = max(all.Link.Total, own.Link.Total)
	}
	return max(seconds, all.Estimate().Elapsed)
}
