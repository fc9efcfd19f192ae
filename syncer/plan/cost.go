package plan

import "sync-agent/syncer/store"

// Prices are in any one currency.
type Prices struct {
	Storage  float64 // for a GiB and a month
	Transfer float64 // for a GiB
	Write    float64 // for 1,000 requests that write or list
	Read     float64 // for 1,000 that read
}

// Cost is in the currency of its prices.
type Cost struct {
	Requests float64 `json:"requests"`
	Transfer float64 `json:"transfer"`
	// Monthly is for the objects that the run writes, and MonthlyInAll for those already there too.
	Monthly      float64 `json:"monthly"`
	MonthlyInAll float64 `json:"monthly_in_all"`
	// BilledBytes are those of Monthly.
	BilledBytes int64 `json:"billed_bytes"`
}

// Cost takes deletions for free.
func (s *Survey) Cost(load *store.Load, prices Prices) Cost {
	const gib = 1 << 30
	reads := load.Requests[store.HeadRequest] + load.Requests[store.GetRequest]
	writes := load.AllRequests() - reads - load.Requests[store.DeleteRequest]
	billed := s.Billed + load.Markers*s.opts.MinBilledSize
	return Cost{
		Requests:     (float64(writes)*prices.Write + float64(reads)*prices.Read) / 1000,
		Transfer:     float64(load.AllBodies().Bytes) / gib * prices.Transfer,
		Monthly:      float64(billed) / gib * prices.Storage,
		MonthlyInAll: float64(billed+s.BilledThere) / gib * prices.Storage,
		BilledBytes:  billed,
	}
}

func (c *Cost) Add(other *Cost) {
	c.Requests += other.Requests
	c.Transfer += other.Transfer
	c.Monthly += other.Monthly
	c.MonthlyInAll += other.MonthlyInAll
	c.BilledBytes += other.BilledBytes
}
