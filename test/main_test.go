// Package test runs the built agent against real servers and real mounts.
package test

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
