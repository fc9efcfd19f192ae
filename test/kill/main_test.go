// Package kill tests what a killed agent leaves, and what the next run makes of it.
package kill

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
