package plan

import (
	"math"
	"time"
)

// Histogram is a few classes, in rising order.
type Histogram []Class

type Class struct {
	Label string `json:"class"`
	Amount
	below int64
}

const day = int64(24 * time.Hour)

var (
	sizeClasses = []Class{
		{Label: "under 4 KiB", below: 4 << 10},
		{Label: "under 128 KiB", below: 128 << 10},
		{Label: "under 8 MiB", below: 8 << 20},
		{Label: "under 1 GiB", below: 1 << 30},
		{Label: "larger", below: math.MaxInt64},
	}
	ageClasses = []Class{
		{Label: "under a day", below: day},
		{Label: "under a month", below: 30 * day},
		{Label: "under a year", below: 365 * day},
		{Label: "under 5 years", below: 5 * 365 * day},
		{Label: "older", below: math.MaxInt64},
	}
)

func newHistogram(classes []Class) Histogram { return append(Histogram{}, classes...) }

func (h Histogram) add(value, size int64) {
	class := 0
	for class < len(h)-1 && value >= h[class].below {
		class++
	}
	h[class].add(size)
}
