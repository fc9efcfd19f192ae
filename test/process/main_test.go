// Package process tests that no one job, endpoint or reader of the output holds up the rest of the agent.
package process

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
