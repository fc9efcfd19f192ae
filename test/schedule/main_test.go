// Package schedule tests what surrounds a run: schedules, limits, records and notifications.
package schedule

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
