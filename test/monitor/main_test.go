// Package monitor tests the metrics, the health check, the status page and the notices to systemd.
package monitor

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
