// Package daemon tests the agent that keeps running and follows its source.
package daemon

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
