package store

// Grade says how much a finding matters to a job.
type Grade string

const (
	Good Grade = "ok"
	// Notable findings need no action, though a setting may make the job faster.
	Notable Grade = "note"
	// Risky findings let the job run with a safeguard less.
	Risky Grade = "warn"
	// Broken findings would make files fail, or break a promise.
	Broken Grade = "fail"
)

// Finding is the outcome of one test of a source or a destination.
type Finding struct {
	Name   string `json:"check"`
	Grade  Grade  `json:"result"`
	Detail string `json:"detail"`
	Cure   string `json:"cure,omitempty"`
}
