// Package once tests one-off runs from a directory to a bucket.
package once

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
