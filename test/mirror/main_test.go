// Package mirror tests deletions, and the guards on them.
package mirror

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
