// Package busy tests files that keep changing, and what the agent says when work does not arrive.
package busy

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
