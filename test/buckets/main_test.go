// Package buckets tests copies from a bucket, sound or not.
package buckets

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
