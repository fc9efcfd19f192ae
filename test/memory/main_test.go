// Package memory tests the agent in a cgroup with little memory, and against replies that would take much.
package memory

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
