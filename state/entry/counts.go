package entry

// Status is what became of a path, in the words of the summary.
type Status string

const (
	InProgress        Status = "inprogress"
	OK                Status = "ok"
	Skip              Status = "skip"
	ConditionNotMatch Status = "condition_not_match"
	Vanished          Status = "vanished"
	Fail              Status = "fail"
	Pending           Status = "pending"
	Deleted           Status = "deleted"
)

// Counts sums up a run. Found is the sum of the six counts after it.
type Counts struct {
	Found             int64 `json:"found"`
	OK                int64 `json:"ok"`
	Skip              int64 `json:"skip"`
	ConditionNotMatch int64 `json:"condition_not_match"`
	Vanished          int64 `json:"vanished"`
	Fail              int64 `json:"fail"`
	Pending           int64 `json:"pending"`
	Deleted           int64 `json:"deleted"`
	Bytes             int64 `json:"bytes"`

	TooYoung      int64 `json:"too_young,omitempty"` // of ConditionNotMatch
	Kept          int64 `json:"kept,omitempty"`      // of Skip: the overwrite policy kept another version
	Adopted       int64 `json:"adopted,omitempty"`   // of Skip: already there, and now recorded
	AdoptedBytes  int64 `json:"adopted_bytes,omitempty"`
	Copied        int64 `json:"copied,omitempty"`         // of OK: copied on the server
	XattrsDropped int64 `json:"xattrs_dropped,omitempty"` // of OK: extended attributes did not fit
	DeletesHeld   int64 `json:"deletes_held,omitempty"`
	LeftOut       int64 `json:"left_out,omitempty"` // of a source bucket: files that its catalog calls deleted

	HeadersDropped int64 `json:"headers_dropped,omitempty"` // of OK: the destination could not keep some header or tag
	OverwritesHeld int64 `json:"overwrites_held,omitempty"` // of Fail
	MassCounts
}

// Count adds n paths with the given status.
func (c *Counts) Count(status Status, n int64) {
	switch status {
	case OK:
		c.OK += n
	case Skip:
		c.Skip += n
	case ConditionNotMatch:
		c.ConditionNotMatch += n
	case Vanished:
		c.Vanished += n
	case Fail:
		c.Fail += n
	case Pending:
		c.Pending += n
	case Deleted:
		c.Deleted += n
		return
	case InProgress:
		return
	}
	c.Found += n
}

// Complete reports whether nothing is left to do, or to look into.
func (c *Counts) Complete() bool {
	return c.Fail == 0 && c.Pending == 0 && c.DeletesHeld == 0 && !c.IsAlarming()
}

// Add takes in the counts of another part of the source.
func (c *Counts) Add(other *Counts) {
	c.Found += other.Found
	c.OK += other.OK
	c.Skip += other.Skip
	c.ConditionNotMatch += other.ConditionNotMatch
	c.Vanished += other.Vanished
	c.Fail += other.Fail
	c.Pending += other.Pending
	c.Deleted += other.Deleted
	c.Bytes += other.Bytes
	c.TooYoung += other.TooYoung
	c.Kept += other.Kept
	c.Adopted += other.Adopted
	c.AdoptedBytes += other.AdoptedBytes
	c.Copied += other.Copied
	c.XattrsDropped += other.XattrsDropped
	c.HeadersDropped += other.HeadersDropped
	c.DeletesHeld += other.DeletesHeld
	c.LeftOut += other.LeftOut
	c.OverwritesHeld += other.OverwritesHeld
	c.MassCounts = c.Plus(other.MassCounts)
}
