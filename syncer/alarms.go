package syncer

import (
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"sync-agent/state"
	"sync-agent/syncer/catalog"
)

// Brake is how a job stands with the brake on mass change, as far as its state tells.
type Brake struct {
	// Held are the files that wait for agent confirm-overwrites.
	Held int64
	// Replaced are the old files whose objects got other bytes in the last day.
	Replaced int64
	// MassChange is zero unless there is one that is recent, and that nobody has confirmed.
	MassChange state.MassChange
}

// ReadBrake makes no request.
func ReadBrake(index *state.Reader) (Brake, error) {
	overwrites, err := index.Overwrites(time.Now())
	if err != nil {
		return Brake{}, err
	}
	mass, err := catalog.RecentMassChange(index)
	return Brake{Held: overwrites.Held, Replaced: overwrites.LastDay, MassChange: mass}, err
}

// Alarm is a mass change that somebody must look at.
type Alarm struct {
	Kind AlarmKind
	Text string // with the cure
}

type AlarmKind uint8

const (
	OverwritesHeld AlarmKind = iota
	MassOverwrite
	MassDeletion
)

// NewAlarms leaves out those of a kind that was raised earlier, though their figures may have moved.
func NewAlarms(alarms, earlier []Alarm) []Alarm {
	return slices.DeleteFunc(slices.Clone(alarms), func(alarm Alarm) bool {
		return slices.ContainsFunc(earlier, func(other Alarm) bool { return other.Kind == alarm.Kind })
	})
}

func (b *Brake) Alarms() (alarms []Alarm) {
	if b.Held > 0 {
		alarms = append(alarms, Alarm{OverwritesHeld, b.DescribeHold()})
	}
	mass := &b.MassChange
	if !mass.Counts().IsAlarming() {
		return alarms
	}
	if mass.Overwritten > 0 {
		alarms = append(alarms, Alarm{MassOverwrite, b.DescribeMassOverwrite()})
	}
	if mass.Deleted > 0 {
		alarms = append(alarms, Alarm{MassDeletion, b.DescribeMassDeparture()})
	}
	return alarms
}

func TextsOf(alarms []Alarm) (texts []string) {
	for _, alarm := range alarms {
		texts = append(texts, alarm.Text)
	}
	return texts
}

func (b *Brake) DescribeHold() string {
	text := fmt.Sprintf("the replacement of %s is held, as more old files have changed than maxOverwrites allows "+
		"and the destination is not known to keep versions", files(b.Held))
	if b.Replaced > 0 {
		text += fmt.Sprintf(" (%d had been replaced by then)", b.Replaced)
	}
	return text + "; if they are damaged, put the stored versions back; agent confirm-overwrites lets the files win, and loses those versions"
}

func (b *Brake) DescribeMassOverwrite() string {
	return b.describe(files(b.MassChange.Overwritten)+" that had long been unchanged got other bytes", "confirm-overwrites")
}

func (b *Brake) DescribeMassDeparture() string {
	if deleted := b.MassChange.Deleted; deleted > 0 {
		return b.describe(files(deleted)+" left the source", "confirm-deletes")
	}
	return b.describe("many files were renamed or deleted, and a restore asks which tree is wanted,", "confirm-deletes")
}

func (b *Brake) describe(what, command string) string {
	mass := &b.MassChange
	wayBack := "the destination keeps what was there before"
	if !mass.LastGood.IsZero() {
		wayBack = "the last good moment is --at " + catalog.FormatMoment(mass.LastGood) + " for agent restore"
	}
	return fmt.Sprintf("%s since %s; %s; if that was meant, run agent %s", what, mass.Began.Local().Format(time.RFC3339), wayBack, command)
}

func files(count int64) string { return english.Plural(int(count), "file", "") }
