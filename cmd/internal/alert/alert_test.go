package alert

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// script is a job's health, a letter a second: well, ill, or between runs.
type script string

func (s *script) Troubles() (causes []string, known bool) {
	now := (*s)[0]
	if *s = (*s)[1:]; now == 'x' {
		causes = []string{"ill"}
	}
	return causes, now != '?'
}

func TestOnlyALastingChangeOfHealthIsTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		job := script("..xxxx.xxxx.." + "xxxxxxxx" + "..x??????" + "......")
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(len(job))*time.Second+time.Millisecond)
		defer cancel()
		var told []string
		began := time.Now()
		followHealth(ctx, &job, func(change *notice) {
			told = append(told, fmt.Sprint(time.Since(began), " ", change.Event, " ", change.OK, change.Causes))
		})
		if want := []string{"18s unhealthy false [ill]", "35s healthy true []"}; !slices.Equal(told, want) {
			t.Errorf("it told %q, want %q", told, want)
		}
	})
}
