package configs

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"sync-agent/syncer/guard"

	"github.com/dustin/go-humanize"
)

// Duration is written with its unit, such as 90s, 1h30m or 7d.
type Duration time.Duration

func (d *Duration) UnmarshalText(text []byte) error {
	const longest = 10 * 365 * 24 * time.Hour
	written := strings.ToLower(strings.ReplaceAll(string(text), " ", ""))
	// time.ParseDuration knows no days, so they are parsed as hours.
	scale := time.Duration(1)
	if days, ok := strings.CutSuffix(written, "d"); ok {
		written = days + "h"
		scale = 24
	}
	parsed, err := time.ParseDuration(written)
	if err != nil || parsed < 0 || parsed > longest/scale {
		return errors.New("write a duration with its unit, such as 500ms, 90s, 10m, 24h or 7d, up to ten years")
	}
	*d = Duration(parsed * scale)
	return nil
}

// Size is written with its unit, such as 64MiB.
type Size int64

func (s *Size) UnmarshalText(text []byte) error {
	written := string(text)
	parsed, err := humanize.ParseBytes(written)
	unitless := parsed != 0 && strings.TrimLeft(written, "0123456789. ") == ""
	// A comma would be dropped, though half the world means a decimal point by it.
	if err != nil || unitless || strings.Contains(written, ",") || parsed > math.MaxInt64/2 {
		return errors.New("write a size with its unit, such as 512KiB, 64MiB or 1.5GiB")
	}
	*s = Size(parsed)
	return nil
}

// DeleteCap is written as a share, such as 10%, or as a number of files.
type DeleteCap guard.DeleteCap

func (c *DeleteCap) UnmarshalText(text []byte) (err error) {
	*c = DeleteCap{}
	if share, ok := strings.CutSuffix(string(text), "%"); ok {
		c.Percent, err = strconv.ParseFloat(strings.TrimSpace(share), 64)
	} else {
		c.Files, err = strconv.ParseInt(string(text), 10, 64)
	}
	inRange := c.Files >= 0 && c.Percent >= 0 && c.Percent <= 100
	if err != nil || !inRange {
		return errors.New("write a share from 0% to 100%, or a number of files")
	}
	return nil
}

// OverwriteCap is written as a DeleteCap is, or as off.
type OverwriteCap guard.OverwriteCap

func (c *OverwriteCap) UnmarshalText(text []byte) error {
	*c = OverwriteCap{Off: string(text) == "off"}
	if c.Off {
		return nil
	}
	if err := (*DeleteCap)(&c.Cap).UnmarshalText(text); err != nil {
		return fmt.Errorf("%w, or off", err)
	}
	return nil
}
