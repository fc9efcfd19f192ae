package guard

import (
	"testing"

	"sync-agent/state"
)

func TestWhichDeletionsNeedAConfirmation(t *testing.T) {
	tenth := DeleteCap{Percent: 10}
	for name, test := range map[string]struct {
		limit     DeleteCap
		deletions state.Deletions
		want      bool
	}{
		"none":                    {tenth, state.Deletions{}, false},
		"a few, though most":      {tenth, state.Deletions{Files: 101, Waiting: 100}, false},
		"all":                     {tenth, state.Deletions{Files: 2, Waiting: 2}, true},
		"within the share":        {tenth, state.Deletions{Files: 2000, Waiting: 200}, false},
		"past the share":          {tenth, state.Deletions{Files: 2000, Waiting: 201}, true},
		"past it with the day's":  {tenth, state.Deletions{Files: 1800, Waiting: 1, LastDay: 200}, true},
		"all but the confirmed":   {tenth, state.Deletions{Files: 550, Confirmed: 500, Waiting: 50}, true},
		"most of the unconfirmed": {tenth, state.Deletions{Files: 9000, Confirmed: 8500, Waiting: 499}, true},
		"past a number":           {DeleteCap{Files: 150}, state.Deletions{Files: 1e6, Waiting: 151}, true},
	} {
		if got := test.limit.Holds(test.deletions); got != test.want {
			t.Errorf("%s: held is %t", name, got)
		}
	}
}
