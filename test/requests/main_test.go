// Package requests pins the S3 requests of the main scenarios. Providers charge for each request, and the
// conditions on them are what keeps other writers' objects safe, so a change to either must be deliberate.
package requests

import (
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
