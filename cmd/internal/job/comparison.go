package job

import "sync-agent/syncer/verify"

// Comparison has the options of a verification that follow from the job.
func (w *Wiring) Comparison() verify.Options {
	options := verify.Options{
		Source:      w.Source,
		Destination: w.Destination,
		Filter:      w.Filter,
		MinAge:      w.Rules.MinAge,
		Budget:      w.Pacing.Budget,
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
