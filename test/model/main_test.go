// Package model tests random scripts of changes, kills and faults against every pairing of source and destination.
package model

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
