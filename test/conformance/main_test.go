// Package conformance holds the stores to their promises on real servers and file systems.
package conformance

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
