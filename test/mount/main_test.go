// Package mount tests the read-only view, on real mounts.
package mount

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
