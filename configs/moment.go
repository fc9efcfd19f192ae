package configs

import (
	"fmt"
	"time"
)

// ParseMoment reads a time in the past: in RFC 3339, as a local date and time, or as an age.
func ParseMoment(text string, now time.Time) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04"} {
		moment, err := time.ParseInLocation(layout, text, now.Location())
		if err == nil && moment.Unix() > 0 && moment.Before(now) {
			return moment, nil
		}
	}
	var age Duration
	if err := age.UnmarshalText([]byte(text)); err == nil && age > 0 && time.Duration(age) < now.Sub(time.Unix(0, 0)) {
		return now.Add(-time.Duration(age)), nil
	}
	return time.Time{}, fmt.Errorf(`%q is no moment in the past; write one like 2027-01-02T14:00:00Z or "2027-01-02 14:00", or an age like 3h`, text)
}
