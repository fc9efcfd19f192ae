// Package catalog tests the way back: whatever happened to a tree, a restore with a fresh state gives it as it was.
package catalog

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
