// Package sources tests sources that hang, that are reached by a link, or whose file systems tell less than a local disk does.
package sources

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
