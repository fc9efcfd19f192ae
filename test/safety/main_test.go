// Package safety tests the rules for whatever can destroy data: each test sets up a way to lose the only good
// copy of a file, or to be told that a file is stored when it is not.
package safety

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
