// Package compat tests the configs and command lines of the tools that the agent replaces.
package compat

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
