// Package manual tests that the README and the pages under docs are true of the product.
package manual

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
