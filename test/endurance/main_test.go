// Package endurance keeps one daemon at mixed work and faults, and tests that it ends no larger than it was early on.
package endurance

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
