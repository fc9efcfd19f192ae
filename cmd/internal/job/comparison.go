package job

import (
	"sync-agent/configs"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/verify"
)

// comparisonBudget is a quarter of the job's for a directory, whose own bytes are streamed. That fills a far link.
func comparisonBudget(agent *configs.Config, config *configs.Job) int64 {
	budget := allowanceOf(agent, config).budget
	if config.From.Kind != configs.Directory {
		return budget
	}
	return max(budget/4, pace.SmallestBudget)
}

// Comparison has the options of a verification that follow from the job.
func (w *Wiring) Comparison() verify.Options {
	options := verify.Options{
		Source:      w.Source,
		Destination: w.Destination,
		Filter:      w.Filter,
		MinAge:      w.Rules.MinAge,
		Budget:      pace.NewBudget(comparisonBudget(w.Agent, w.Config)),
		Endpoints:   w.Pacing.Endpoints,
		Span:        w.ends.span,
		Inspect:     w.InspectCatalog,
	}
	if bucket := w.ends.destinationBucket; bucket != nil {
		options.ReadFirst = bucket.ReadFirst
	}
	return options
}

// Services are the endpoints of the job's buckets, without any secret. An end that is no bucket has none.
func (w *Wiring) Services() (source, destination string) {
	if objects := w.ends.sourceBucket; objects != nil {
		source = objects.Bucket.Endpoint()
	}
	if bucket := w.ends.destinationBucket; bucket != nil {
		destination = bucket.Endpoint()
	}
	return source, destination
}
