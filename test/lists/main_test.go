// Package lists tests lists of URLs and paths, as sources and as the output of agent list.
package lists

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
