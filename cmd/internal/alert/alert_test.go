package alert

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// script is a job's health, a letter a second: "." is healthy, "x" unhealthy and "?" between runs.
type script string

func (s *script) Troubles() (causes []string, known bool) {
	now := (*s)[0]
	*s = (*s)[1:]
	if now == 'x' {
		causes = []string{"ill"}
	}
	return causes, now != '?'
}

func TestOnlyALastingChangeOfHealthIsSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		job := script("..xxxx.xxxx.." + "xxxxxxxx" + "..x??????" + "......")
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(len(job))*time.Second+time.Millisecond)
		defer cancel()
		var sent []string
		began := time.Now()
		followHealth(ctx, &job, func(change *notice) {
			sent = append(sent, fmt.Sprint(time.Since(began), " ", change.Event, " ", change.OK, change.Causes))
		})
		if want := []string{"18s unhealthy false [ill]", "35s healthy true []"}; !slices.Equal(sent, want) {
			t.Errorf("it sent %q, want %q", sent, want)
		}
	})
}
