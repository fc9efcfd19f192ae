//go:build fleet

package fleet

import (
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/manual"
)

func TestTheManualsCommandsRun(t *testing.T) {
	t.Parallel()
	term := manual.NewTerminal(t, rig.NewBucket(t), "temporal.example.com:7233", temporalServer(t).Address)
	term.Home.Write(rig.Files{"bin/agent-fleet" + rig.LinkSuffix: rig.FleetBinary(t)})
	for _, block := range manual.Read(t, "docs/fleet.md").Blocks {
		for _, command := range block.Commands() {
			term.Type(command)
		}
	}
	term.Close()
	term.Bucket.WantTree("projects", term.Source)
}
