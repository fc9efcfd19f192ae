package events

import "sync"

// Check is a safeguard that takes a permission, worded to follow "could not".
type Check string

const (
	ListDestination Check = "list the destination, to find what is there already or has gone missing"
	LookAtObjects   Check = "look at objects before replacing them"
	ListParts       Check = "compare resumed uploads with the server's list of parts"
	AbortUploads    Check = "abort unfinished uploads, whose parts stay stored until a lifecycle rule removes them"
)

// Denials are the checks that a run's credentials have not allowed. Each is told once.
type Denials struct {
	tracker *Tracker
	denied  sync.Map // of Check
}

func NewDenials(tracker *Tracker) *Denials { return &Denials{tracker: tracker} }

func (d *Denials) Add(check Check) {
	if _, told := d.denied.LoadOrStore(check, true); !told {
		d.tracker.Note(Warning, "these credentials could not %s", check)
	}
}

func (d *Denials) Has(check Check) bool {
	_, denied := d.denied.Load(check)
	return denied
}
