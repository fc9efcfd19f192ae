package entry

import "time"

// AlwaysFew files may be deleted or overwritten in a day, whatever the caps say.
const AlwaysFew = 100

// oldAge is from when a file is not expected to be rewritten together with many others.
const oldAge = 7 * 24 * time.Hour

// IsOldFile reports whether other bytes in this version's place count towards maxOverwrites.
func (e *Entry) IsOldFile(now time.Time) bool {
	return e.Kind == File && e.Size > 0 && now.Sub(e.ModTime.Std()) > oldAge
}

// Overwrite is how the replacement of an old file's bytes stands with the brake on mass change.
type Overwrite struct {
	Stage OverwriteStage
	// Version is the one that was found to have other bytes. It is nil until there is one.
	Version *Entry
}

// IsOf reports whether that very version was found to have other bytes.
func (o Overwrite) IsOf(e *Entry) bool { return o.Version != nil && o.Version.SameVersion(e) }

// OverwriteStage is how far an Overwrite has got. The values are stored in the state.
type OverwriteStage uint8

const (
	NoOverwrite OverwriteStage = iota
	// OverwriteSuspected: a scan has seen an old file change, and nothing has read it yet.
	OverwriteSuspected
	// OverwriteWaiting: its bytes differ, and it waits to be weighed with the others.
	OverwriteWaiting
	OverwriteHeld
	// OverwriteReleased: the guard has let it through, and it counts towards the day's.
	OverwriteReleased
	// OverwriteConfirmed: a user has allowed it.
	OverwriteConfirmed
)

// MassCounts are the files of a mass change that nobody has confirmed.
type MassCounts struct {
	// MassDeleted leaves out the files that were only renamed.
	MassDeleted     int64 `json:"mass_deleted,omitempty"`
	MassOverwritten int64 `json:"mass_overwritten,omitempty"`
}

// IsAlarming is false where files were only renamed, or a small tree was emptied.
func (m MassCounts) IsAlarming() bool { return m.MassDeleted > AlwaysFew || m.MassOverwritten > 0 }

// Plus takes in the counts of another part of the source.
func (m MassCounts) Plus(other MassCounts) MassCounts {
	m.MassDeleted += other.MassDeleted
	m.MassOverwritten += other.MassOverwritten
	return m
}
