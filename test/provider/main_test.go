// Package provider tests the providers' profiles, and agent check.
package provider

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
