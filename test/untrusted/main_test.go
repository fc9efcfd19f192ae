// Package untrusted tests trees whose users race the agent, or give it extreme names, depths and sizes.
package untrusted

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
