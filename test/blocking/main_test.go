// Package blocking tests what happens when a name passes between a file, a link and a folder: the objects of
// paths that have left the source must neither hide nor block a live one, and under deletes: keep none may be lost.
package blocking

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
